"""Format detection returns the correct format, or raises an error if the input is ambiguous."""

import hashlib
import re
from collections import Counter

import pytest

from pwdist import Spectrum, read_corpus

WORDS = [f"secret{letter}" for letter in "abcdefghijklmnopqrst"]
HASHES = [hashlib.sha1(word.encode()).hexdigest() for word in WORDS]


def join_lines(rows):
    return "".join(f"{row}\n" for row in rows)


@pytest.mark.parametrize(
    "first_lines",
    [
        ["password"],
        ["Password", "count"],
        ["password,count", "a,1"],
        ["password count"],
        ["user:password", "my,password"],
        ["1 love", "2 fast 4 u", "  3 spaces"],
        ["123456", "12 34", "007", "1e5", "1,000"],
        ["a,b", '"a,b"', '"', "tab\there"],
        ["# not a comment", "NULL", "None", "\\N"],
        ["total"],
        ["count", "123456", "111111"],
    ],
)
def test_list_is_detected_regardless_of_its_first_lines(read_counts, first_lines):
    rows = [*first_lines, *WORDS, *WORDS[:3]]
    assert read_counts(join_lines(rows)) == Counter(rows)


def test_short_list_ending_in_commas_is_a_list(read_counts):
    rows = ["abc", "abc", "def", "ghi", "my,password", "x,y"]
    assert read_counts(join_lines(rows)) == Counter(rows)


@pytest.mark.parametrize("top", ["123456", "1 love", "a,1", "12 34"])
def test_frequent_password_does_not_determine_the_format(read_counts, top):
    rows = [top] * 3000 + [word + str(number) + "x" for word in WORDS for number in range(20)]
    assert read_counts(join_lines(rows)) == Counter(rows)


def test_a_first_line_of_password_is_a_header_only_in_a_table(read_content, read_counts):
    text = "password\nabc\nabc\n"
    assert read_counts(text) == {"abc": 2, "password": 1}
    assert "--format csv" in read_content(text).summary()["notes"][0]
    assert read_counts(text, "site.CSV") == read_counts(text, format="csv") == {"abc": 2}
    assert read_counts("password\npassword\npassword\n", "site.csv") == {"password": 2}


@pytest.mark.parametrize(
    "text",
    [
        "5 1\n2 3\n1 40\n",
        "1\t40\n2\t3\n5\t1",
        "# frequency, how many\n    5    1\n    2    3\n    1   40\n",
        "multiplicity,frequency\n1,5\n3,2\n40,1\n",
        "note,frequency,multiplicity\na,5,1\nb,2,3\nc,1,40\n",
        "frequency how-many\n5 1\n2 3\n1 40\n",
    ],
)
def test_spectrum_is_detected(read_content, text):
    corpus = read_content(text)
    assert (corpus.spectrum, corpus.passwords) == (Spectrum([5, 2, 1], [1, 3, 40]), None)


@pytest.mark.parametrize(
    "text",
    [
        "      3 1234\n      1 0007\n      1 2580\n",
        "pin,count\n1234,3\n0007,1\n2580,1\n",
        "3,1234\n1,0007\n1,2580\n",
    ],
)
def test_pins_with_counts_are_detected(read_counts, text):
    assert read_counts(text) == {"1234": 3, "0007": 1, "2580": 1}


@pytest.mark.parametrize(
    ("rows", "remedy"),
    [
        (["1234", "1234", "0007"], "--format counts.*--format list"),
        (["Report", "50", "3", "1", "n/a", "1"], "--format counts"),
        (["900 1234", "500 1111", "200 0000"], "--format spectrum.*--format uniq"),
        (["1234,9", "1111,1", "2580,1"], "--format spectrum"),
        (["40 1", "3 2", "1 5", "1 9"], "frequency and multiplicity, in that order"),
        ([f"{rank} {99 // rank}" for rank in range(1, 20)], "--format spectrum"),
        (["9 1", "5 1", "2 x", "1 40"], "may not be a count"),
        ([f"{index},{word}" for index, word in enumerate(WORDS, 1)], "--password-column 2"),
        ([f"{word} {1980 + index % 7}" for index, word in enumerate(WORDS)], "--format list"),
        (["1 secret", "2 secrets"] * 3, "--format uniq.*--format list"),
        ([f"kim{word}@example.org:{word}" for word in WORDS * 2], "--password-column"),
        ([f"  2 kim@example.org:{word}" for word in WORDS], "address"),
        ([f"{index},kim,{word}" for index, word in enumerate(WORDS)], "--password-column"),
        (["password,hits", "secret,5", "secret,1"], "--count-column 2"),
        (["frequency,passwords", "5,1", "2,1", "1,40"], "may or may not be counts"),
        (["frequency,count", "5,1", "2,1", "1,40"], "frequency and multiplicity"),
        (["password,password,count", "secret,secret,1"], "--password-column"),
        (['"secret,1"', "secret", "secret"], "--format csv.*--format list"),
        ([f"{word}  " for word in WORDS * 2], "padded"),
        ([f"{index}. {word}" for index, word in enumerate(WORDS)], "--format list"),
        (WORDS, "no repeats.*--format ranked"),
        ([f"secret{number}x" for number in [1, *range(3000)]], "almost no repeats"),
        (HASHES, "salted.*collect"),
        ([f"{digest}:secret" for digest in HASHES], "--password-column"),
        ([f"$2b$12${digest}" for digest in HASHES], "salted.*collect"),
        ([f"$argon2id$v=19$m=65536,t=3,p=4${digest}" for digest in HASHES], "salted"),
        (["id,password", *(f"1,pbkdf2_sha256$600000${digest}" for digest in HASHES)], "salted"),
        (["email,password_hash", *(f"a,scrypt:32768:8:1${digest}" for digest in HASHES)], "salted"),
        (['{"password": "secret"}'] * 3, "JSON"),
    ],
)
def test_ambiguous_input_error_names_the_remedy(get_read_error, rows, remedy):
    assert re.search(remedy, get_read_error(join_lines(rows)))


def test_options_named_in_errors_resolve_the_ambiguity(read_content, read_counts):
    assert read_counts("1234\n1234\n0007\n", format="list") == {"1234": 2, "0007": 1}
    assert read_content("1234\n1234\n7\n", format="counts").accounts == 2475
    assert read_counts("900 1234\n500 1111\n", format="uniq") == {"1234": 900, "1111": 500}
    assert read_counts("kim:a:b\nlee:a:b\nmax:c\nada:c\nbo:c\n", password_column=2) == {
        "a:b": 2,
        "c": 3,
    }
    assert read_counts("password,hits\na,5\nb,1\n", count_column=2) == {"a": 5, "b": 1}
    assert read_counts("word,hits\na,5\nb,1\n", count_column="hits") == {"a": 5, "b": 1}
    assert read_counts("x;Word;y\n1;a;2\n3;a;4\n", password_column="word") == {"a": 2}
    assert read_counts('"a,1"\nb\nb\n', format="csv") == {"a,1": 1, "b": 2}


@pytest.mark.parametrize(
    "rows",
    [
        [HASHES[0]] * 2 + HASHES[:3],
        [f"{digest.upper()}:{count}" for digest, count in zip(HASHES, [3, 1, 1], strict=False)],
        ["hmac", "ab12", "ab12", "ab12", "cd34", "ef56"],
    ],
)
def test_digests_give_a_spectrum_without_passwords(read_content, rows):
    corpus = read_content(join_lines(rows))
    assert (corpus.spectrum, corpus.passwords) == (Spectrum([3, 1], [1, 2]), None)
    assert corpus.summary()["format"] == "digests"


def test_digest_is_counted_separately_from_an_equal_password(read_content):
    corpus = read_content("password,digest,count\nab12,,5\n,ab12,2\n")
    assert (list(corpus.passwords), corpus.counts.tolist(), corpus.distinct) == (["ab12"], [5], 2)


def test_ranked_table_keeps_order_and_requires_sorted_ranks(read_content, get_read_error):
    corpus = read_content("rank,password\n1,z\n2,a\n3,z\n4,m\n", format="ranked")
    assert list(corpus.passwords) == ["z", "a", "m"]
    assert corpus.summary()["skipped"] == {"header": 1, "repeated": 1}
    assert "out of order" in get_read_error("rank,password\n2,a\n1,z\n", format="ranked")


@pytest.mark.parametrize(
    ("name", "expected_format", "accounts", "distinct"),
    [
        ("corpora/phpbb.txt", "uniq", 255_421, 184_389),
        ("corpora/myspace.txt", "uniq", 41_545, 37_144),
        ("spectra/yahoo.txt", "spectrum", 69_301_337, 33_895_873),
        ("spectra/rockyou.txt", "spectrum", 32_603_388, 14_344_391),
        ("spectra/000webhost.txt", "spectrum", 15_299_759, 10_593_712),
    ],
)
def test_public_corpus_has_the_expected_format_and_totals(
    data_directory, name, expected_format, accounts, distinct
):
    summary = read_corpus(data_directory / name).summary()
    assert (summary["format"], summary["accounts"], summary["distinct"]) == (
        expected_format,
        accounts,
        distinct,
    )


def test_real_corpus_as_a_plain_list_gives_the_same_counts(data_directory, read_counts):
    rows = (data_directory / "corpora/phpbb.txt").read_bytes().splitlines()
    counts = {word: int(count) for count, word in (row.lstrip().split(b" ", 1) for row in rows)}
    expected = {word.decode("utf-8", "surrogateescape"): count for word, count in counts.items()}
    assert read_counts(b"\n".join(Counter(counts).elements())) == expected
