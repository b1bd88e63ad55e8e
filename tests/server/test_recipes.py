"""Runs each recipe in docs/deployment.md with the real program."""

import ctypes
import ctypes.util
import json
import os
import re
import shlex
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

MANUAL = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text("utf-8")
STRONG_PASSWORD, TOKEN = "vK8#qz2Lw!9xTd", "t0" * 16
USER_NAME = "XiomarqVelduzko"  # strong for anyone else
PATH_REPLACEMENTS = {"/opt/pwdist/bin": str(Path(sys.executable).parent)}


def require_program(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def load_recipe(language, replacements):
    (text,) = re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.M | re.S)
    for original, replacement in replacements.items():
        assert original in text
        text = text.replace(original, str(replacement))
    return text


@pytest.fixture(scope="module")
def service(run_server, tmp_path_factory):
    """The service, as the systemd unit starts it, but with a low rate limit."""
    credentials = tmp_path_factory.mktemp("credentials")
    (credentials / "token").write_text(f"{TOKEN}\n")
    command = re.search("^ExecStart=(.*)", load_recipe("ini", {"%d": credentials}), re.M)[1]
    with run_server(*shlex.split(command)[1:], "--workers", 1, "--rate-limit", "3/hour") as server:
        yield server


@require_program("systemd-analyze")
def test_systemd_unit_passes_verification(tmp_path):
    (tmp_path / "pwdist.service").write_text(load_recipe("ini", PATH_REPLACEMENTS))
    command = ["systemd-analyze", "verify", "--man=no", tmp_path / "pwdist.service"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, "pwdist.service" in process.stderr) == (0, False), process.stderr


@pytest.fixture
def nginx(service, certificate, find_free_port, tmp_path):
    port = find_free_port()
    replacements = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/example.org.crt": certificate[0],
        "/etc/ssl/example.org.key": certificate[1],
        "http://127.0.0.1:8000/": service.url,
        "/var/log/nginx": tmp_path,
        # The site's own regex location must not capture widget.js.
        "    server_name": r"location ~* \.(js|css)$ { expires 1d; } server_name",
    }
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temp_path_directives = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {temp_path_directives}\n{load_recipe('nginx', replacements)} }}"
    )
    command = ["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]
    ssl_context = ssl.create_default_context(cafile=certificate[0])
    url = f"https://127.0.0.1:{port}/pwdist/"
    with (
        subprocess.Popen(command) as process,
        httpx.Client(base_url=url, verify=ssl_context, trust_env=False, timeout=60) as client,
    ):
        try:
            service.wait_until(lambda: (tmp_path / "nginx.pid").exists() or process.poll())
            (tmp_path / "client_body").rmdir()  # a body that went to disk would now fail
            yield client
        finally:
            process.terminate()


@require_program("nginx")
def test_nginx_proxies_public_routes_and_blocks_metrics(nginx, service, tmp_path):
    assert "password-meter" in nginx.get("widget.js").text
    messages = nginx.get("v1/bundle/locale=de&policy=defaul%2574/messages.js")  # "t", escaped twice
    assert (messages.headers["Content-Encoding"], "Zeichen" in messages.text) == ("gzip", True)
    assert nginx.get("healthz").json() == {"status": "ok"}
    for path in "metrics", "metrics?x", "%6detrics", "x/%2e%2e/metrics", "%2fmetrics":
        assert nginx.get(path).status_code == 404
    assert "pwdist_requests_total" in service.client.get("/metrics").text

    def post_rating(headers, body=b'{"password": "dragon12"}'):
        headers = {"Content-Type": "application/json", **headers}
        return nginx.post("v1/strength", content=body, headers=headers).status_code

    spoofed_headers = [
        dict.fromkeys(("X-Forwarded-For", "X_Forwarded_For"), f"192.0.2.{n}") for n in range(4)
    ]
    assert [post_rating(headers) for headers in spoofed_headers] == [200, 200, 200, 429]
    token_headers, max_size_body = (
        {"Authorization": f"Bearer {TOKEN}"},
        b'{"password": "x"}'.ljust(64 * 1024),
    )
    assert [
        post_rating(token_headers, body) for body in (max_size_body, iter([max_size_body]))
    ] == [200, 200]
    assert post_rating(token_headers, max_size_body + b" ") == 413

    nginx.get("v1/strength", params={"password": USER_NAME})
    service.wait_until(lambda: "GET 405" in (tmp_path / "pwdist.log").read_text())
    assert USER_NAME not in "".join(log.read_text() for log in tmp_path.glob("*.log"))


@require_program("node")
def test_node_client_is_exempt_from_rate_limit_and_throws_on_401(service, tmp_path):
    argument_lists = [
        [STRONG_PASSWORD],
        [USER_NAME],
        [USER_NAME, [USER_NAME, None]],
        ["dragon12"],
        [STRONG_PASSWORD * 100],
    ]
    (tmp_path / "recipe.mjs").write_text(
        load_recipe("js", {"http://127.0.0.1:8000": service.url.rstrip("/"), "(5000)": "(60000)"})
        + f"for (const args of {json.dumps(argument_lists)})"
        + "  console.log((await getRefusals(...args)).length > 0);"
    )

    def run_script(token):
        environment = {**os.environ, "PWDIST_TOKEN": token}
        command = ["node", tmp_path / "recipe.mjs"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert run_script(TOKEN).stdout.split() == ["false", "false", "true", "true", "true"]
    stale = run_script("stale")
    assert (stale.stdout, "pwdist answered 401" in stale.stderr) == ("", True)


@require_program("bash")
def test_shell_function_returns_verdict_as_exit_status():
    command = f"is_acceptable {USER_NAME}"
    calls = f"{command} >&2; echo $?; {command} {USER_NAME} >&2; echo $?"
    script = load_recipe("bash", PATH_REPLACEMENTS) + calls
    process = subprocess.run(["bash"], input=script, capture_output=True, text=True)
    assert process.stdout.split() == ["0", "1"], process.stderr


class PamMessage(ctypes.Structure):
    _fields_ = ("style", ctypes.c_int), ("text", ctypes.c_char_p)


class PamResponse(ctypes.Structure):
    _fields_ = ("text", ctypes.c_void_p), ("status", ctypes.c_int)


def run_pam(step, config_directory, user, password):
    """Run the PAM stack `config_directory`/test. Return whether it succeeded, and its messages."""
    pam, libc, messages = ctypes.CDLL(ctypes.util.find_library("pam")), ctypes.CDLL(None), []
    libc.calloc.restype = libc.strdup.restype = ctypes.c_void_p
    pointer = ctypes.POINTER

    @ctypes.CFUNCTYPE(
        ctypes.c_int, ctypes.c_int, pointer(pointer(PamMessage)), pointer(ctypes.c_void_p)
    )
    def answer_prompt(_count, pam_messages, responses):  # Linux-PAM sends one message at a time
        messages.append(pam_messages[0][0].text.decode())
        responses[0] = libc.calloc(1, ctypes.sizeof(PamResponse))
        PamResponse.from_address(responses[0]).text = libc.strdup(password.encode())
        return 0

    conversation = (ctypes.c_void_p * 2)(ctypes.cast(answer_prompt, ctypes.c_void_p))
    handle = ctypes.c_void_p()
    arguments = b"test", user.encode(), conversation, bytes(config_directory), ctypes.byref(handle)
    assert pam.pam_start_confdir(*arguments) == 0
    status = pam[step](handle, 0)
    pam.pam_end(handle, status)
    return status == 0, " ".join(messages)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux-PAM")
def test_pam_fails_on_refusal_or_error(tmp_path):
    line = load_recipe("pam", PATH_REPLACEMENTS | {"/etc/pwdist": tmp_path})
    # pam_permit replaces pam_unix, so no account is touched. Before Linux-PAM 1.6, pam_exec
    # passes a password only in an `auth` stack, so the same lines make one of those too.
    stack = f"{line}password required pam_permit.so\n"
    (tmp_path / "test").write_text(stack + re.sub("^password", "auth", stack, flags=re.M))
    assert not run_pam("pam_authenticate", tmp_path, "kim", USER_NAME)[
        0
    ]  # the policy file is missing

    (tmp_path / "policy.toml").write_text("min_length = 12")
    assert run_pam("pam_authenticate", tmp_path, "kim", USER_NAME)[0]
    is_accepted, messages = run_pam("pam_authenticate", tmp_path, USER_NAME.lower(), USER_NAME)
    assert (is_accepted, "refused" in messages, USER_NAME in messages) == (False, True, False)
    assert not run_pam("pam_chauthtok", tmp_path, USER_NAME.lower(), USER_NAME)[0]
