import base64
import html
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

import pwdist
from meter import Policy
from meter.audit import audit, write_report

pytest.importorskip("matplotlib")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def test_command_writes_comparison_report_without_passwords(
    run_cli, tmp_path, site_counts, strong_counts
):
    first, second, report = (tmp_path / name for name in ("a b.txt", "next.txt", "audit.html"))
    counts = {f"zebra{text}": count for text, count in site_counts.items()}
    first.write_text("".join(f"{text}\n" * count for text, count in counts.items()))
    second.write_text(
        "".join(f"zebra{text}\n" for text in [*strong_counts, *list(strong_counts)[:9]])
    )
    options = "--policy", "nist", "--beside", second, "--report", report, "--target", "50%"
    start_date = date.today()
    result = run_cli("audit", first, *options, "--json")
    output, page = json.loads(result.stdout), report.read_text()
    assert [policy["name"] for policy in output["policies"]] == ["nist"]
    assert output["policies"][0]["refused_share"] > output["beside"]["policies"][0]["refused_share"]
    assert output["differences"][0]["significant"]
    assert output["recommended"].startswith("8 characters, 10^6 guesses")
    images = [base64.b64decode(data).decode() for data in re.findall(r'base64,([^"]+)', page)]
    assert len(images) == len(re.findall("src=|href=|<script", page)) == 2
    assert "zebra" not in "".join([page, result.output, *images])
    page_header = page[: page.index("<figure")]
    assert str(start_date) in page_header or str(date.today()) in page_header
    for text in "a b.txt", "tested accounts fell", "NIST and ASVS", "pwdist serve --policy":
        assert text in re.sub("</?code>", "", page_header)
    assert f"{output['advised']} (advised)" in page
    assert ">FAIL (1)</td>" in page
    assert report.stat().st_mode & 0o777 == 0o600

    original_bytes = second.read_bytes()
    assert "is an input" in run_cli("audit", first, "--beside", second, "--report", second).stderr
    assert second.read_bytes() == original_bytes
    assert "The advised policy, which holds" in run_cli("audit", second, "--policy", "nist").stdout


def test_suggested_commands_create_recommended_policy(mixed_corpus, tmp_path):
    """With the default model, only the site's blocklist refuses SHARED_PASSWORD."""
    rows = zip(mixed_corpus.passwords, mixed_corpus.counts, strict=True)
    (tmp_path / "a b.txt").write_text("".join(f"{text}\n" * count for text, count in rows))
    result = audit(mixed_corpus, ["default"], target=0.04)
    assert result.recommended.kind == "blocklist"
    write_report(result, tmp_path / "audit.html", corpus_name="'a b.txt'")
    blocks = re.findall("<pre>(.*?)</pre>", (tmp_path / "audit.html").read_text(), re.S)
    *commands, serve = (html.unescape(re.sub("</?code>", "", block)) for block in blocks)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=tmp_path, env={"PATH": path}, check=True)
    policy = Policy.from_file(tmp_path / serve.split()[-1])
    assert len(policy.blocklist) == result.recommended.blocklist
    assert policy.blocks(mixed_corpus.passwords[0])
    assert (policy.min_length, policy.min_guesses) == (8, 1e6)


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_reports_fit_mobile_viewport_and_escape_names(mixed_audit, mixed_corpus, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    name = "<b>$\\x$</b>" + "long" * 10
    renamed = replace(mixed_audit, policies=[replace(mixed_audit.policies[0], name=name[:15])])
    write_report(
        renamed, tmp_path / "audit.html", corpus_name=name, beside=renamed, beside_name=name
    )
    pwdist.write_report(
        [pwdist.fit(mixed_corpus, "spline")], tmp_path / "fit.html", corpus_name=name
    )
    with playwright.sync_playwright() as driver:
        arguments = ["--disable-gpu", "--disable-quic"]
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=arguments)
        page = browser.new_page(viewport={"width": 320, "height": 568})
        for report in "audit.html", "fit.html":
            page.goto((tmp_path / report).as_uri())
            for summary in page.locator("summary").all():
                summary.click()
            assert page.evaluate("document.documentElement.scrollWidth") == 320
            assert name in page.locator(".origin").inner_text()
            assert page.locator("b").count() == 0


def test_policy_without_file_is_not_passed_to_serve_by_name(strong_counts, tmp_path):
    result = audit(pwdist.read_corpus(strong_counts), {"ours": Policy(min_length=10)})
    write_report(result, tmp_path / "audit.html")
    page = html.unescape(re.sub("</?code>", "", (tmp_path / "audit.html").read_text()))
    assert 'Save the settings of "ours" as advised.toml' in page
    assert "pwdist serve --policy advised.toml" in page
