import gzip
import json
import os
import pty
import random
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from meter import Meter

PWDIST = Path(sys.executable).with_name("pwdist")
STRONG = "wq8zk3vn#xhd6pe"


@pytest.mark.parametrize(
    ("stdin_data", "options"),
    [
        ("sésame1\n pass \n\n007".encode(), []),
        ("\ufeffsésame1\r\n pass \r\n\r\n007\r\n".encode(), []),
        ("sésame1\r\n pass \r\n\r\n007\r\n".encode("utf-16"), ["--encoding", "utf-16"]),
        ("sésame1\n pass \n\n007\0".encode(), []),
        ("sésame1\0 pass \0\x00007\0".encode(), ["--null"]),
        ("     12 sésame1\n      3  pass \n      2 \n      1 007\n".encode(), ["--format", "uniq"]),
    ],
)
def test_lines_are_read_verbatim_in_each_format(run_cli, default_meter, stdin_data, options):
    lines = run_cli("check", "--json", *options, input=stdin_data).stdout.splitlines()
    expected = [
        default_meter.check(password).to_dict() for password in ("sésame1", " pass ", "", "007")
    ]
    assert list(map(json.loads, lines)) == expected


@pytest.mark.parametrize(
    ("arguments", "stdin_data", "message"),
    [
        (["plimsoll"], b"", "never an argument"),
        (["--plimsoll"], b"", "never an argument"),
        ([], b"", "no password"),
        ([], b"x\nplimsoll\0plimsoll\0", "Line 2"),
        ([], b"plimsoll\rplimsoll\r", "carriage return"),
        ([], b"     12 plimsoll\n", "--format uniq"),
        ([], b"12 plimsoll\n3 b\n1 c\n", "--format uniq"),
        (["--format", "uniq"], b"1 x\nplimsoll\n", "Line 2"),
        (["--policy", "gone.toml"], b"plimsoll", "gone.toml"),
        (["--model", "gone.pwm"], b"plimsoll", "gone.pwm"),
        (["--breaches", __file__], b"plimsoll", "not a breach file"),
        (["--encoding", "hex"], b"plimsoll", "no such encoding"),
        (["--user-input-env", "plimsoll"], b"x", "no such variable"),
        (["--with-inputs"], b"x\ny\n" + b"plimsoll\n" * 99, "at most 64"),
        (["--with-inputs"], b"x\n" + b"plimsoll" * 999, "at most 1,024"),
        ([], "plimsoll\n".encode("utf-16"), "--encoding"),
        ([], "plimsoll\n".encode("utf-16-le"), "--encoding"),
        (["--encoding", "utf-16"], "plimsoll\n".encode("utf-16-le"), "utf-16-le"),
        ([], "plimsollé\n".encode("cp1252"), "--encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_exits_2_without_echoing_password(run_cli, arguments, stdin_data, message):
    completed = run_cli("check", *arguments, input=stdin_data)
    assert completed.exit_code == 2
    assert message in completed.stderr
    assert "plimsoll" not in completed.output


def test_prompt_does_not_echo_password():
    child, terminal = pty.fork()
    if child == 0:
        os.execv(PWDIST, ["pwdist", "check"])
    terminal_output = b""
    while b"Password:" not in terminal_output:
        terminal_output += os.read(terminal, 1024)
    os.write(terminal, b"football\n")
    while b"guesses" not in terminal_output:
        terminal_output += os.read(terminal, 1024)
    os.waitpid(child, 0)
    os.close(terminal)
    assert f"score {Meter.default().check('football').score}/4".encode() in terminal_output
    assert b"football" not in terminal_output


@pytest.mark.parametrize(
    ("stdin_data", "options", "status"),
    [
        (f"{STRONG}\n{STRONG}", [], 0),
        (f"{STRONG}\0", [], 0),
        ("123456\n", [], 1),
        ("123456\0", [], 1),
        ("\0", [], 1),
        (f"123456\n{STRONG}\n", [], 1),
        (f"123456\n{STRONG}\0", ["--null"], 0),
        (f"     12 {STRONG}\0", [], 0),
        (f"     12 {STRONG}\n", ["--format", "list"], 0),
        (" 290729 123456\n", ["--format", "uniq"], 1),
        (f"{STRONG}\nkim\n", ["--with-inputs"], 0),
        (f"{STRONG}1\nkim\n{STRONG}\n", ["--with-inputs"], 1),
        (f"{STRONG}1\0{STRONG}\0", ["--with-inputs", "-0"], 1),
        (f"{STRONG}1", ["--user-input-env", "PAM_USER"], 1),
    ],
)
@pytest.mark.parametrize("output", [[], ["--json"]])
def test_exit_status_reflects_verdict(run_cli, monkeypatch, stdin_data, options, status, output):
    monkeypatch.setenv("PAM_USER", STRONG)
    assert run_cli("check", *options, *output, input=stdin_data).exit_code == status


def test_overlong_line_is_refused_without_affecting_other_lines(run_cli):
    stdin_data = f"{STRONG}\n{'plimsoll' * 99_000}\n{STRONG}\n"
    completed = run_cli("check", input=stdin_data)
    first, second, third = completed.stdout.splitlines()
    assert (completed.exit_code, first, first.endswith("accepted.")) == (1, third, True)
    assert second == "refused. Line 2: A password can have at most 1,024 characters."
    rows = list(map(json.loads, run_cli("check", "--json", input=stdin_data).stdout.splitlines()))
    assert [row["acceptable"] for row in rows] == [True, False, True]
    assert (rows[1]["line"], rows[1]["code"]) == (2, "password_too_long")


def test_batch_output_matches_individual_checks(run_cli, default_meter, site_counts, tmp_path):
    rng = random.Random(0)
    parts = [
        *default_meter.popular(300),
        "p4ssw0rd",
        "zorblax",
        "1987",
        "qwert",
        "a.b.c.d",
        "!",
        " ",
    ]
    joined = ["".join(rng.choices(parts, k=rng.choice([1, 2, 2, 3, 8]))) for _ in range(3000)]
    passwords = [*site_counts, *joined, *parts]
    policy = tmp_path / "policy.toml"
    policy.write_text(
        'min_guesses = 1e20\nblocklist = ["1987"]\nsite_words = ["zorblax"]\n'
        "refuse_context_words = true"
    )
    for setting in "default", policy:
        lines = run_cli(
            "check", "--policy", setting, input="\n".join(passwords)
        ).stdout.splitlines()
        results = map(default_meter.with_policy(setting).check, passwords)
        for line, result in zip(lines, results, strict=True):
            reasons = result.feedback
            messages = [reason.message for reason in reasons] + [x.advice for x in reasons[-1:]]
            prefix = f"score {result.score}/4, 10^{result.guesses_log10:.1f} guesses,"
            assert line == " ".join([prefix, "refused." if messages else "accepted.", *messages])


def test_closed_stdin_exits_2_and_output_is_always_utf_8():
    assert subprocess.run(["sh", "-c", '"$0" check <&-', PWDIST]).returncode == 2
    command, cp1252_environment = (
        [PWDIST, "check", "--locale", "ja"],
        {"PYTHONIOENCODING": "cp1252"},
    )
    completed = subprocess.run(
        command, input=b"x", capture_output=True, env=os.environ | cp1252_environment
    )
    assert "8文字未満" in completed.stdout.decode()


def test_each_verdict_is_written_before_next_line_is_read():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([PWDIST, "check"], **pipes) as process:
        for password, verdict in (STRONG, b"accepted"), ("123456", b"refused"):
            process.stdin.write(f"{password}\n".encode())
            assert verdict in process.stdout.readline()
    assert process.returncode == 1


def test_second_line_is_old_password_and_feedback_is_localized(run_cli, default_meter):
    completed = run_cli(
        "check", "--with-inputs", "--locale", "de", "--json", input=f"{STRONG}1\n{STRONG}"
    )
    assert (
        json.loads(completed.stdout)
        == default_meter.check(f"{STRONG}1", old_password=STRONG, locale="de").to_dict()
    )
    assert (
        default_meter.check("123456", locale="de").feedback[0].message
        in run_cli("check", "--locale", "de", input="123456").stdout
    )


PASSWORDS = ["plimsoll", "123456", STRONG]
TABLE = "".join(f"{n},u{n}@example.org,{password}\n" for n, password in enumerate(PASSWORDS))


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (f"id,email,password\n{TABLE}", ["--format", "csv"]),
        ("".join(f'"{password}"\n' for password in PASSWORDS), ["--format", "csv"]),
        (TABLE, ["--password-column", "3"]),
        ("".join(f"kim@example.org {x}\n" for x in PASSWORDS), ["--password-column", "2"]),
        ("".join(f"9 {password}\n" for password in PASSWORDS), ["--format", "uniq"]),
    ],
)
def test_table_is_rejected_and_suggested_option_works(run_cli, text, remedy):
    completed = run_cli("check", input=text)
    assert (completed.exit_code, completed.stdout, remedy[0] in completed.stderr) == (2, "", True)
    assert "plimsoll" not in completed.stderr
    expected = run_cli("check", input="\n".join(PASSWORDS)).stdout
    assert run_cli("check", *remedy, input=text).stdout == expected
    assert run_cli("check", "--format", "list", input=text).stdout.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{'5f4dcc3b' * 4}\n{'e10adc39' * 4}\n", "hashes"),
        ('[\n"plimsoll",\n"123456"\n]\n', "JSON"),
        ("plimsoll    \n123456      \n", "padded"),
    ],
)
def test_non_password_lines_are_rejected(run_cli, text, cause):
    completed = run_cli("check", input=text)
    assert (completed.exit_code, cause in completed.stderr) == (2, True)
    assert run_cli("check", "--format", "list", input=text).stdout.count("\n") == text.count("\n")


@pytest.mark.parametrize("password", ["5f4dcc3b" * 4, "kim@example.org,x", "id,password", "a\tb"])
def test_single_line_is_always_treated_as_password(run_cli, default_meter, password):
    completed = run_cli("check", "--json", input=f"{password}\n")
    assert json.loads(completed.stdout) == default_meter.check(password).to_dict()


def test_empty_password_cell_is_refused(run_cli):
    assert (
        run_cli("check", "--format", "csv", input=f"id,password\n1,{STRONG}\n2,\n").exit_code == 1
    )


def test_hex_notation_is_decoded_except_in_literal_input(run_cli, default_meter):
    encoded = f"$HEX[{b'password'.hex()}]"
    for options, text, expected in [
        ([], f"{encoded}\n", "password"),
        ([], gzip.compress(f"{encoded}\n".encode()), "password"),
        ([], f"{encoded}\0", encoded),
        (["--with-inputs"], f"{encoded}\n", encoded),
    ]:
        completed = run_cli("check", "--json", *options, input=text)
        assert json.loads(completed.stdout) == default_meter.check(expected).to_dict()


@pytest.mark.parametrize("failure", ["broken pipe", "interrupt"])
def test_broken_pipe_and_interrupt_exit_2(failure):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [PWDIST, "check"], bufsize=0, preexec_fn=restore_sigint, **pipes
    ) as process:
        process.stdin.write(f"{STRONG}\n".encode())
        assert b"accepted" in process.stdout.readline()
        if failure == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            process.stdin.write(f"{STRONG}\n".encode())
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 2


def test_table_is_rejected_when_header_arrives_separately():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([PWDIST, "check"], bufsize=0, **pipes) as process:
        process.stdin.write(b"id,email,password\n")
        process.stdout.readline()
        output, error = process.communicate(TABLE.encode())
    assert (process.returncode, output, b"--format csv" in error) == (2, b"", True)
