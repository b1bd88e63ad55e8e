import json

import pytest


def test_built_model_is_usable_by_check(run_cli, tmp_path, site_counts):
    corpus, model = tmp_path / "site.txt", tmp_path / "site.pwm"
    corpus.write_text("".join(f"{password}\n" * n for password, n in site_counts.items()), "utf-8")
    built = run_cli(
        "build", corpus, "-o", model, "--law", "lognormal", "--site-word", "zorblat", "--json"
    )
    assert json.loads(built.stdout)["popular"] == sum(n >= 5 for n in site_counts.values())
    checked = run_cli("check", "--model", model, "--json", input="xk7-Tarvo\nzorblat1\nr#7Kq!2Z\n")
    assert [json.loads(line)["score"] for line in checked.stdout.splitlines()] == [0, 0, 4]


@pytest.mark.parametrize("content", [None, ""])
def test_missing_or_empty_corpus_prints_one_line_error(run_cli, tmp_path, content):
    if content is not None:
        (tmp_path / "site.txt").write_text(content)
    result = run_cli("build", tmp_path / "site.txt", "-o", tmp_path / "site.pwm")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert not (tmp_path / "site.pwm").exists()
