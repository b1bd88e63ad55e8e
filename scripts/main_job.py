"""Fit, build, check and serve from an installed package. check_install.sh runs this."""

import json
import subprocess
import sys
import urllib.request
from importlib.metadata import files
from pathlib import Path

import server
from pwdist_server.demo import generate_demo_corpus

PWDIST = str(Path(sys.executable).with_name("pwdist"))


def run_pwdist(*arguments, stdin_text=None, expected_status=0):
    process = subprocess.run(
        [PWDIST, *arguments, "--json"], input=stdin_text, stdout=subprocess.PIPE, text=True
    )
    assert process.returncode == expected_status
    return json.loads(process.stdout)


installed_paths = {str(path) for path in files("pwdist")}
assert server.OWNER == "host"
assert not any(path.startswith("server") for path in installed_paths)
for expected_path in ("meter/py.typed", "pwdist/py.typed", "meter/default.pwm", "licenses/NOTICE"):
    assert any(path.endswith(expected_path) for path in installed_paths), expected_path
assert subprocess.check_output([PWDIST, "--version"], text=True).endswith("native kernel\n")

corpus = generate_demo_corpus()
rows = zip(corpus.counts, corpus.passwords, strict=True)
Path("site.txt").write_text("".join(f"{count:7} {password}\n" for count, password in rows), "utf-8")
assert run_pwdist("fit", "site.txt")
assert run_pwdist("build", "site.txt", "-o", "site.pwm")["accounts"] == corpus.accounts
assert (
    run_pwdist("check", "--model", "site.pwm", stdin_text="password\n", expected_status=1)["score"]
    == 0
)

command = [PWDIST, "serve", "--model", "site.pwm", "--port", "0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
    try:
        url = next(word for line in service.stdout for word in line.split() if "://" in word)
        body = json.dumps({"password": "gravel onion trumpet velvet"}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(url.rstrip("/") + "/v1/strength", body, headers)
        assert json.load(urllib.request.urlopen(request, timeout=60))["acceptable"]
        assert b"widget.js" in urllib.request.urlopen(url, timeout=60).read()
    finally:
        service.terminate()
