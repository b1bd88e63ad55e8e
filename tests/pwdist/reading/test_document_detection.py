"""An export of a database or tool gives the clean counts, or an error that names the cause."""

import base64
import hashlib
import json
from collections import Counter

import pytest

PASSWORDS = [f"secret{number % 90 if number % 4 else 0}" for number in range(120)]
ROWS = list(enumerate(PASSWORDS, 1))


def format_rows(template, header="", footer="", rows=ROWS):
    return header + "".join(f"{template.format(*row)}\n" for row in rows) + footer


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (format_rows("dn: uid=u{},dc=example\nuserPassword: {}\n"), "LDIF"),
        (format_rows("│ {1:8} │", "┌──────────┐\n│ password │\n├──────────┤\n"), "aligned"),
        (format_rows("| {1:8} |", "+----------+\n| password |\n+----------+\n"), "aligned"),
        (format_rows(" {:3} | {}", "  id | password\n-----+----------\n", "(120 rows)"), "aligned"),
        (format_rows(" {1}", " password\n----------\n", "(120 rows)\n"), "aligned"),
        (format_rows("{}|{}", "id|password\n", "(120 rows)\n"), "row count"),
        (format_rows("{1}", "password\n", "(6000 rows)\n", ROWS * 50), "row count"),
        (format_rows("'{1}'"), "single quotes"),
        (format_rows("{},'{}'", "'id','password'\n"), "single quotes"),
        ("\n".join(map(json.dumps, [*PASSWORDS, "secreté"])), "JSON"),
        ("\n".join(map(json.dumps, [*PASSWORDS, 'sec"ret'])), "JSON"),
        (format_rows('"{1}"', '#TYPE System.Object\n"Value"\n'), "PowerShell"),
        (format_rows("{{MD5}}{{salt{}}}" + "5f4dcc3b" * 4), "salted"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_unsupported_export_error_names_the_cause(get_read_error, text, cause):
    assert cause in get_read_error(text)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (format_rows("{},{}", "id,password\n"), {}),
        (format_rows('"{1}"', '#TYPE System.Object\n"Password"\n'), {}),
        (format_rows('"{1}"', '#TYPE System.Object\n"Value"\n'), {"password_column": "Value"}),
        (format_rows("site{0},u{0},{1},", "name,login_username,login_password,login_totp\n"), {}),
    ],
    ids=["csv", "powershell", "powershell with another name", "bitwarden"],
)
def test_an_export_gives_the_clean_counts(read_counts, text, options):
    assert read_counts(text, **options) == Counter(PASSWORDS)


@pytest.mark.parametrize("prefix", ["{MD5}", "{MD5} ", "md5"])
def test_prefixed_hashes_give_a_spectrum_without_passwords(read_content, prefix):
    digests = [hashlib.md5(password.encode()).digest() for password in PASSWORDS]
    for encode in [bytes.hex, lambda x: base64.b64encode(x).decode()][: 1 + ("{" in prefix)]:
        corpus = read_content("\n".join(prefix + encode(digest) for digest in digests))
        assert (corpus.passwords, corpus.distinct) == (None, len(set(PASSWORDS)))


@pytest.mark.parametrize(("template", "header"), [("{}\t{}", "id\tpassword\n"), ("{1}", "")])
def test_doubled_backslashes_raise_unless_one_is_unescaped(
    get_read_error, read_counts, template, header
):
    def format_export(*passwords):
        return format_rows(template, header, rows=enumerate([*PASSWORDS, *passwords * 3], 1))

    assert "backslash" in get_read_error(format_export("secret\\\\x"))
    assert read_counts(format_export("secret\\\\x"), keep_doubtful=True)["secret\\\\x"] == 3
    assert read_counts(format_export("secret\\x", "secret\\\\x"))["secret\\x"] == 3


@pytest.mark.parametrize("column", ["uid", "Kunde"])
@pytest.mark.parametrize("other_count", [0, 5, 12])
def test_repeated_account_is_detected_among_its_other_passwords(
    get_read_error, read_counts, column, other_count
):
    account_passwords = ["secret heron"] * 5 + [f"secret cedar {n}" for n in range(other_count)]
    text = format_rows(
        "k{},{}", f"{column},password\n", rows=ROWS + [(777, x) for x in account_passwords]
    )
    assert "column 1, as if an account had several" in get_read_error(text)
    assert read_counts(text, keep_doubtful=True)["secret heron"] == 5


def test_shared_date_column_is_not_an_account_identifier(read_counts):
    rows = [(number % 50, f"secret{number}") for number in range(300)] + [(7, "secret heron")] * 5
    rows += [(number, "secret0") for number in range(50, 160)]
    assert (
        read_counts(format_rows("day {},{}", "joined,password\n", rows=rows))["secret heron"] == 5
    )


def test_repeated_accounts_raise_without_keep_passwords(get_read_error):
    text = format_rows("u{},{}", "user,password\n", rows=ROWS * 2)
    assert "had several" in get_read_error(text, keep_passwords=False)


def test_pin_beside_an_unknown_column_requires_password_column(get_read_error, read_counts):
    text = format_rows("{1},{0:04}", "geheimwort,pin\n")
    assert "--password-column" in get_read_error(text)
    assert read_counts(text, password_column="geheimwort") == Counter(PASSWORDS)
