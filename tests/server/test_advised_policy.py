"""Follows "What to run next" from the fit report, through the audit report, to a server."""

import html
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("matplotlib")

EMAIL, OLD_PASSWORD = "marisol.vantongeren@example.org", "kq7#Lomber-vizt93"


def read_commands(report):
    blocks = re.findall("<pre>(.*?)</pre>", Path(report).read_text(), re.S)
    return [html.unescape(re.sub("</?code>", "", block)) for block in blocks]


@pytest.mark.parametrize("site", ["phpbb", "myspace"])
def test_following_reports_serves_safe_policy_with_promised_loss(
    site, data_directory, run_cli, start_server, tmp_path, monkeypatch
):
    def run_command(command):
        if not command.startswith("pwdist "):
            subprocess.run(command, shell=True, check=True)
            return None
        result = run_cli(*shlex.split(command)[1:], "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    corpus = data_directory / "corpora" / f"{site}.txt"
    monkeypatch.chdir(tmp_path)
    run_cli("fit", corpus, "--law", "lognormal", "--report", "fit.html")
    _, first_audit = map(run_command, read_commands("fit.html"))
    *setup_commands, serve_command = read_commands("audit.html")
    for command in setup_commands:
        run_command(command)
    serve_options = shlex.split(serve_command)[2:]

    server = start_server("serve", *serve_options, "--workers", 1)

    def is_accepted(password, **context):
        response = server.client.post("/v1/strength", json={"password": password, **context})
        return response.json()["acceptable"]

    assert not is_accepted("password123")
    assert is_accepted(EMAIL)
    assert not is_accepted(EMAIL, user_inputs=[EMAIL])
    assert is_accepted(OLD_PASSWORD)
    assert not is_accepted(OLD_PASSWORD, old_password=OLD_PASSWORD)

    (promised,) = (
        policy["online_loss"]
        for policy in first_audit["policies"] + first_audit["sweep"]
        if policy["name"] == first_audit["recommended"]
    )
    second_audit = run_cli("audit", corpus, *serve_options, "--json")
    (served,) = json.loads(second_audit.stdout)["policies"]
    assert promised["low"] <= served["online_loss"]["share"] <= promised["high"]
    assert served["meets_target"]
