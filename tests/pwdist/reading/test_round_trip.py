"""Any table of counts round-trips through every input format."""

import csv
import gzip
import hashlib
import io
import random
import tempfile
from collections import Counter
from compression import zstd
from pathlib import Path
from unittest import mock

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pwdist import CorpusError, Spectrum, read_corpus
from pwdist.reading import lines
from pwdist.reading.hexcode import encode_password, to_bytes

EDGE_CASES = ["007", "1e5", "NULL", '"', '"a"', "a,b", " a", "a ", " ", "password", "count", "5 x"]
EDGE_CASES += [
    "$HEX[41]",
    "$HEX[4",
    "a\tb",
    "a\nb",
    "\r",
    "\0",
    "\ufeffa",
    "é",
    "\udcff",
    "=1",
    "\\N",
]
passwords = st.sampled_from(EDGE_CASES) | st.text(' ,;"|:\t1a', min_size=1) | st.text(min_size=1)
tables = st.dictionaries(passwords, st.integers(1, 5), min_size=1, max_size=12)
few_examples = settings(max_examples=8)


def encode_field(password):
    """Return `password` literally, or as `$HEX[...]` if it is not printable."""
    is_plain = password.replace("\t", "").isprintable() and not password.startswith("$HEX[")
    return password if is_plain else encode_password(password)


def list_account_rows(table):
    return [encode_field(password) for password in Counter(table).elements()]


def list_count_rows(table):
    return [(encode_field(password), count) for password, count in table.items()]


def as_csv(header, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue().encode()


def as_lines(rows):
    return "".join(f"{row}\n" for row in rows).encode()


def as_parquet(table):
    query = "COPY (SELECT unnest(?) AS password, unnest(?) AS count) TO '{}/p' (FORMAT parquet)"
    with tempfile.TemporaryDirectory() as directory:
        duckdb.execute(query.format(directory), [[*map(encode_field, table)], [*table.values()]])
        return Path(directory, "p").read_bytes()


def compute_digest(password):
    return hashlib.sha256(to_bytes(password)).hexdigest()


def as_count_table(table):
    return as_csv(["password", "count"], list_count_rows(table))


def as_plain_list(table):
    return as_lines(list_account_rows(table))


WITH_PASSWORDS = {
    "list": ("list", as_plain_list),
    "uniq": ("uniq", lambda t: as_lines(f"{n:7} {p}" for p, n in list_count_rows(t))),
    "csv": ("csv", as_count_table),
    "tsv": (
        "csv",
        lambda t: as_csv(["N", "PWD"], [r[::-1] for r in list_count_rows(t)], delimiter="\t"),
    ),
    "quoted": (
        "csv",
        lambda t: as_csv(["Password", "Count"], list_count_rows(t), delimiter=";", quoting=1),
    ),
    "accounts": ("csv", lambda t: as_csv(["id", "password"], enumerate(list_account_rows(t)))),
    "column": ("csv", lambda t: as_csv(["password"], zip(list_account_rows(t)))),
    "repeated": (
        "csv",
        lambda t: as_csv(["password", "count"], [(p, 1) for p in list_account_rows(t)]),
    ),
    "gzip": ("csv", lambda t: gzip.compress(as_count_table(t))),
    "zstd": ("list", lambda t: zstd.compress(as_plain_list(t))),
    "parquet": ("parquet", as_parquet),
}
WITHOUT_PASSWORDS = {
    "spectrum": lambda t: as_lines(f"{k} {m}" for k, m in Counter(t.values()).items()),
    "counts": lambda t: as_lines(t.values()),
    "digests": lambda t: as_csv(
        ["digest", "count"], [(compute_digest(p), n) for p, n in t.items()]
    ),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("forms") / "corpus"


def assert_counts_equal(corpus, table):
    ranking = sorted(table, key=lambda password: (-table[password], to_bytes(password)))
    assert list(corpus.passwords) == ranking
    assert corpus.counts.tolist() == [table[password] for password in ranking]
    assert corpus.spectrum == Spectrum.from_counts(list(table.values()))


@pytest.mark.parametrize("name", WITH_PASSWORDS)
@few_examples
@given(tables)
def test_explicit_format_round_trips(path, name, table):
    format_name, serialize = WITH_PASSWORDS[name]
    path.write_bytes(serialize(table))
    assert_counts_equal(read_corpus(path, format=format_name), table)


@pytest.mark.parametrize("name", [name for name in WITH_PASSWORDS if name != "column"])
@few_examples
@given(tables)
def test_detected_format_round_trips_among_ordinary_passwords(path, name, table):
    table = table | {f"word{number}x": 1 + 12 // number for number in range(1, 41)}
    path.write_bytes(WITH_PASSWORDS[name][1](table))
    assert_counts_equal(read_corpus(path), table)


@pytest.mark.parametrize("format_name", WITHOUT_PASSWORDS)
@few_examples
@given(tables)
def test_format_without_passwords_round_trips_the_spectrum(path, format_name, table):
    path.write_bytes(WITHOUT_PASSWORDS[format_name](table))
    corpus = read_corpus(path, format=format_name)
    assert corpus.passwords is None
    assert corpus.spectrum == Spectrum.from_counts(list(table.values()))


@few_examples
@given(tables)
def test_collection_export_round_trips(path, table):
    head = {password: count for password, count in table.items() if count > 2} | {"common": 9}
    rows = [(encode_password(password), "", count) for password, count in head.items()]
    rows += [
        ("", compute_digest(password), count) for password, count in table.items() if count <= 2
    ]
    path.write_bytes(as_csv(["password", "digest", "count"], rows))
    corpus = read_corpus(path)
    assert dict(zip(corpus.passwords, corpus.counts, strict=True)) == head
    assert corpus.spectrum == Spectrum.from_counts([row[2] for row in rows])


@given(tables)
def test_a_ranked_list_keeps_its_order(path, table):
    table = {**table, **{f"word{number}x": 1 for number in range(30)}}
    path.write_bytes(as_plain_list(table))
    corpus = read_corpus(path, format="ranked")
    assert corpus.ranked
    assert list(corpus.passwords) == list(table)


@given(tables)
def test_python_objects_round_trip(table):
    assert_counts_equal(read_corpus(table), table)
    assert_counts_equal(read_corpus(iter(table.items())), table)
    assert_counts_equal(read_corpus(Counter(table).elements(), format="list"), table)


@few_examples
@given(tables, st.integers(0, 99))
def test_shards_in_different_formats_are_summed(tmp_path_factory, table, seed):
    directory, order = tmp_path_factory.mktemp("shards"), ["csv", "accounts", "parquet"]
    random.Random(seed).shuffle(order)
    for number, name in enumerate(order):
        (directory / f"part-{number}").write_bytes(WITH_PASSWORDS[name][1](table))
    corpus = read_corpus(directory, format="csv", keep_doubtful=True)
    assert_counts_equal(corpus, {p: 3 * n for p, n in table.items()})


@pytest.mark.parametrize("name", ["list", "uniq", "csv", "zstd"])
@few_examples
@given(tables, st.integers(24, 60))
def test_counts_are_independent_of_chunk_size(path, name, table, size):
    format_name, serialize = WITH_PASSWORDS[name]
    path.write_bytes(serialize(table))
    with mock.patch.object(lines, "CHUNK_BYTES", size):
        assert_counts_equal(read_corpus(path, format=format_name), table)


TOKENS = [b"password", b"count", b"digest", b"secret", b"1", b"22", b"1.0", b"$HEX[", b"]", b"\xff"]
TOKENS += [b"\n", b"\n", b"\n", b"\r", b",", b",", b"\t", b" ", b'"', b";", b"\0", b"\xef\xbb\xbf"]


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(TOKENS), max_size=25).map(b"".join),
    st.sampled_from([None, None, "uniq", "csv", "spectrum", "counts", "digests", "ranked"]),
)
def test_arbitrary_bytes_give_a_corpus_or_corpus_error(content, format_name):
    try:
        corpus = read_corpus(io.BytesIO(content), format=format_name)
    except CorpusError as error:
        assert "secret" not in str(error)
    else:
        assert corpus.accounts >= corpus.distinct >= len(corpus.passwords or [])
