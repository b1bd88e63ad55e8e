"""Variants of one small table, as editors and spreadsheets write it."""

import pytest

from pwdist.reading import lines

CLEAN = 'password,count\n123456,2650\npassword,12\n"a,b",7\ncafé,3\n007,2\n x ,1\n'
TABLE = {"123456": 2650, "password": 12, "a,b": 7, "café": 3, "007": 2, " x ": 1}
BODY = CLEAN.partition("\n")[2]


def replace_first_count(count_text):
    return CLEAN.replace("2650", count_text)


def format_with_separator(separator):
    return "".join(f"{a}{separator}{b}\n" for a, b in [("password", "count"), *TABLE.items()])


VARIANTS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "bom": "\ufeff" + CLEAN,
    "no last line end": CLEAN[:-1],
    "no header": BODY,
    "unknown header": "word,n\n" + BODY,
    "capitals": "PASSWORD ,Count \n" + BODY,
    "spark's name": "password,count(1)\n" + BODY,
    "title": "Passwords of 2027\n\n" + CLEAN,
    "title in cells": "Our passwords,\n,\nExported by,Kim\n" + CLEAN,
    "title that looks like a header": "Passwords,by site\n" + CLEAN,
    "title without header": "Our passwords,\n" + BODY,
    "sep line": "sep=;\n" + format_with_separator(";"),
    "sep line without header": "sep=,\n" + BODY,
    "empty rows": CLEAN.replace("café", '\n,\n  \n"",""\ncafé') + ",\n,,,\n\n",
    "total": CLEAN + "Total,2675\n",
    "total without line end": CLEAN + "Grand Total,2675",
    "joined shards": CLEAN.replace("café", "\ufeffpassword,count\ncafé"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "space after separator": CLEAN.replace(",count", ", count").replace(",2", ", 2"),
    "tabs": format_with_separator("\t"),
    "pipes": format_with_separator("|"),
    "colons": format_with_separator(":"),
    "spaces": format_with_separator(" "),
    "spaces, and one after the count": format_with_separator(" ").replace("2650", "2650 "),
    "thousands commas": replace_first_count('"2,650"'),
    "thousands spaces": replace_first_count("2\u00a0650"),
    "point": replace_first_count("2650.0"),
    "exponent": replace_first_count("2.650E+03").replace(",7", ",7E+00"),
    "numpy": replace_first_count("2.650000000000000000e+03"),
    "hex": CLEAN.replace("café", "$HEX[636166C3a9]"),
    "zero": CLEAN + "unused,0\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_table_variant_gives_the_clean_counts(read_counts, variant):
    assert read_counts(VARIANTS[variant], "corpus.csv") == TABLE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *(
            (replace_first_count(n), "Line 2 has no integer")
            for n in ["2.650", "2.65E+03", "-1", "", "NaN"]
        ),
        (replace_first_count("9" * 30), "Line 2 has no integer"),
        ("password;count\nsecret;2,650\n", "Line 2 has no integer"),
        ("secret,NaN\n" + BODY, "Line 1 has no integer"),
        ("my secret,about 9\n" + BODY, "Line 1 has no integer"),
        ("secret,\n" + BODY, "Line 1 has no integer"),
        (CLEAN + "secret,x,1\n", "Line 8 does not have the table's 2 columns"),
        (CLEAN + '"secret,1\nother,1\nlast",1\n', "Line 8 has an unpaired"),
        (CLEAN + '"secret\\"x",1\n', "Line 8 is not quoted as"),
        ('password,count\n"secret,1\n"secret",1\n', "Line 3 is not quoted as"),
        ('password\tcount\n"secret"\t1\nse"cr"et\t1\n', "--no-quotes"),
        ('password\tcount\nse"cret\t1\n"secret"\t1\n', "--no-quotes"),
        ("Title\n\n" + CLEAN + "secret\n", "Line 10"),
        ("  5 a\n  3 b\nsecret\n  1 c\n", "Line 3 has no integer"),
        ("password,count\n" + "secret,999999999999\n" * 2, "add up to more than"),
        ("id, password\n1, secret\n2, secrets\n3, secret3\n", "padded"),
    ],
)
def test_malformed_table_error_names_the_cause(get_read_error, text, cause):
    assert cause in get_read_error(text, "corpus.csv")


@pytest.mark.parametrize(
    "text",
    [
        'Accounts\n\npassword\npassword\npassword\n"a,b"\n',
        'Our report\n""\npassword\npassword\npassword\n"a,b"\n',
        '# Exported: 2027-01-02\npassword\npassword\npassword\n"a,b"\n',
        "sep=,\npassword\npassword\npassword\na,b\n",
        'password,\npassword,\npassword,\n"a,b",\n',
    ],
)
def test_single_column_table_skips_titles_and_header(read_counts, text):
    assert read_counts(text, "corpus.csv") == {"password": 2, "a,b": 1}


def test_summary_counts_skipped_lines_by_reason(read_content):
    text = "Title\n\n" + CLEAN + ",\n\n,4\nunused,0\npassword,count\nTotal,2675\n"
    skipped = {"title": 1, "header": 2, "blank": 3, "empty password": 1, "count of zero": 1}
    assert read_content(text).summary()["skipped"] == skipped | {"total row": 1}


def test_total_is_a_password_unless_it_is_the_sum(read_counts):
    assert read_counts(CLEAN + "total,1\n") == TABLE | {"total": 1}


def test_unquoted_table_keeps_literal_quotes_and_separators(read_counts):
    assert read_counts('password\tcount\n"a\t2\nb"\t1\n"\t1\n') == {'"a': 2, 'b"': 1, '"': 1}
    assert read_counts('password,count\n"a",2\nb,c,1\n', quotes=False) == {'"a"': 2, "b,c": 1}
    assert read_counts("id,password,count\n7,b,c,2\n", quotes=False) == {"b,c": 2}


def test_uniq_keeps_spaces_and_skips_empty_passwords(read_content, read_counts):
    text = "      9 \n      4\n      3  a\n      2 a \n      1 1 a\n1234567 b\n"
    assert read_counts(text) == {" a": 3, "a ": 2, "1 a": 1, "b": 1234567}
    assert read_content(text).summary()["skipped"] == {"empty password": 2}


def test_unread_column_may_span_lines_and_chunks(read_counts, get_read_error, monkeypatch):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 64)
    text = "password,address\n" + 'a,"1 High St,\nTown, North\nLand, East"\n' * 20
    assert read_counts(text) == {"a": 20}
    assert "Line 62 " in get_read_error(text + "secret,b,c\n")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("1\nsecret\n", {"count_column": 1, "quotes": False}, "Line 2"),
        ("1\n2\n", {"format": "counts", "password_column": 1}, "--count-column"),
        ("password,id\nsecret,1\n", {"format": "counts"}, "--count-column"),
        ("a 2 c\nb 3 c\n   1 secret\n", {"format": "counts", "count_column": 2}, "Line 3"),
    ],
)
def test_options_that_conflict_with_the_table_raise_corpus_error(
    get_read_error, text, options, cause
):
    assert cause in get_read_error(text, **options)
