import os
import signal

import pytest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "missing.pwm"], "missing.pwm"),
        (["--model", "corpus.txt"], "corpus.txt"),
        (["--rate-limit", "fast"], "not a rate limit"),
        (["--rate-limit-storage", "localhost:6379"], "must be a Redis URL"),
        (["--cors-origin", "*"], "not an origin"),
        (["--policy", "nist", "--policy", "nist"], "Two policies are named nist"),
        (["--policy", "nist", "--policy", "missing.toml"], "missing.toml"),
        (["--breaches", "corpus.txt"], "corpus.txt"),
        (["--token-file", "corpus.txt"], "one token a line"),
        (["--token-file", "missing.txt"], "missing.txt"),
        (["--require-token"], "needs a token"),
        (["--host", "a" * 70], "not a host name"),
    ],
)
def test_invalid_setting_fails_before_workers_start(
    run_cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text("dragon12\n" * 100)
    result = run_cli("serve", "--port", 0, *arguments)
    assert result.exit_code != 0
    assert message in result.stderr.splitlines()[-1]
    assert "dragon12" not in result.stdout + result.stderr


def test_demo_fits_builds_and_serves_without_arguments(start_server):
    server = start_server("demo")
    assert "KS distance" in server.output
    assert "<password-meter" in server.client.get("/").text
    assert server.rate_password("123456").json()["score"] == 0
    assert server.rate_password("vK8#qz2Lw!9xTd").json()["score"] == 4

    before = server.output
    os.killpg(server.process.pid, signal.SIGINT)  # as Ctrl-C does
    assert (server.process.wait(30), server.output) == (0, before)
    assert [path.name for path in server.directory.iterdir()] == ["output"]
