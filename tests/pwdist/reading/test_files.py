"""Encodings, compression, shards, Parquet, and data warehouse exports."""

import bz2
import csv
import gzip
import io
import lzma
import re
import sqlite3
from collections import Counter
from compression import zstd
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

from pwdist import CorpusError, SettingError, Spectrum, read_corpus
from pwdist.reading.lines import read_chunks

TEXT = "café\ncafé\nsecret\n"
TABLE = {"café": 2, "secret": 1}
MANUAL = (Path(__file__).parents[3] / "docs/corpora.md").read_text(encoding="utf-8")


def get_counts(corpus):
    return dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "utf-32", "utf-8-sig"])
def test_explicit_encoding_is_decoded(read_counts, encoding):
    assert read_counts(TEXT.encode(encoding), encoding=encoding) == TABLE
    assert read_counts(gzip.compress(TEXT.encode(encoding)), encoding=encoding) == TABLE


def test_bytes_that_are_not_utf8_are_counted_and_reported(read_content):
    corpus = read_content(b"\xff\xfeab\ncaf\xe9\ncaf\xe9\ncaf\xc3\xa9\n")
    assert get_counts(corpus) == {"caf\udce9": 2, "café": 1, "\udcff\udcfeab": 1}
    assert re.match(r"3 of .*--encoding", corpus.summary()["notes"][0])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n\r\n", "empty"),
        (b"password,count\n", "empty"),
        (b"password,count\n,3\n", "empty"),
        (TEXT.encode("utf-16"), "--encoding utf-16"),
        (TEXT.encode("utf-16-be"), "--encoding utf-16-be"),
        (TEXT.encode("utf-32"), "--encoding utf-32"),
        (b"PK\x03\x04secret", "workbook"),
        (b"7z\xbc\xafsecret", "archive"),
        (lzma.compress(TEXT.encode() * 99)[:-30], "truncated"),
        (bz2.compress(TEXT.encode() * 99)[:20] + b"secret" * 99, "corrupt"),
        (bytes(range(256)), "binary"),
        (gzip.compress(TEXT.encode() * 99)[:-9], "truncated"),
        (zstd.compress(TEXT.encode() * 99)[:-4], "truncated"),
        (b"a\n" + b"secret" * 200_000 + b"\n", "Line 2 is over 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_error_names_the_cause(get_read_error, content, cause):
    assert cause in get_read_error(content)


def test_wrong_encoding_raises_corpus_error(get_read_error):
    assert "not utf-16 text" in get_read_error(b"secret\n", encoding="utf-16")


@pytest.mark.parametrize(
    "options",
    [{"format": "xls"}, {"encoding": "rot13"}, {"memory_limit": "1MB"}, {"memory_limit": "lots"}],
)
def test_invalid_option_raises_setting_error(read_content, options):
    with pytest.raises(SettingError):
        read_content(TEXT, **options)


def test_concatenated_compressed_streams_are_all_read(read_counts):
    for compress in gzip.compress, zstd.compress:
        assert read_counts(compress(TEXT.encode()) * 2) == {"café": 4, "secret": 2}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"password": [7, 7]}, "not text"),
        ({"password": [["secret"]]}, "not text"),
        ({"a": ["secret"], "b": ["secret"]}, "--password-column"),
        *(({"password": ["secret"], "count": [n]}, "integer") for n in [None, -1, 0.5, 1e30, "x"]),
    ],
)
def test_invalid_parquet_error_names_the_cause(get_read_error, build_parquet, columns, cause):
    assert cause in get_read_error(build_parquet(**columns))
    assert "corrupt" in get_read_error(build_parquet(**columns)[:-20])


def test_parquet_path_is_not_expanded_as_a_glob(read_counts, build_parquet):
    read_counts(build_parquet(password=["other", "other"]), "a1.parquet")
    assert read_counts(build_parquet(password=["a", "a"]), "a[1]*'.parquet") == {"a": 2}


def test_read_chunks_normalizes_line_ends_and_leaves_the_file_open():
    file = io.BytesIO(gzip.compress(b"\xef\xbb\xbfa\r\nb\rc\r\r\nd"))
    assert b"".join(read_chunks(file)) == b"a\nb\nc\nd\n"
    assert not file.closed


def test_parquet_decimal_blob_and_null_values_are_read(read_counts, read_content, build_parquet):
    content = build_parquet(
        SITE=["x"] * 3, PASSWORD=["a", None, "b"], COUNT=[*map(Decimal, (3, 2, 1))]
    )
    assert read_counts(content) == {"a": 3, "b": 1}
    assert read_counts(build_parquet(value=[b"\xff", b"\xff"])) == {"\udcff": 2}
    assert read_content(build_parquet(hash=[-5, 7, -5])).spectrum == Spectrum([2, 1], [1, 1])


def test_paths_directories_and_open_files_are_accepted(tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "deeper/b.txt"]
    paths[1].parent.mkdir()
    for path in [*paths, tmp_path / "README.md", tmp_path / ".a.txt.crc"]:
        path.write_bytes(TEXT.encode())
    paths[1].write_bytes("secret\ncafé\ncafé\n".encode())
    for sources in [tmp_path], [paths], map(str, paths), [io.BytesIO(TEXT.encode() * 2)]:
        assert get_counts(read_corpus(*sources)) == {"café": 4, "secret": 2}
    for sources, cause in [
        ([tmp_path, paths[0]], "a copy of"),
        ([tmp_path / "missing"], "missing: No such file"),
        ([io.StringIO(TEXT)], "binary mode"),
        ([TEXT], "^Each file of a corpus must be given by its path.$"),
    ]:
        with pytest.raises(CorpusError, match=cause):
            read_corpus(*sources)


@pytest.mark.parametrize(
    ("second", "cause"), [("3 1\n1 9\n", "Spectra can't be merged"), (TEXT, "reads as list")]
)
def test_incompatible_shards_raise_corpus_error(tmp_path, second, cause):
    (tmp_path / "a").write_text("5 1\n1 7\n")
    (tmp_path / "b").write_bytes(second.encode())
    with pytest.raises(CorpusError, match=f"b: .*{cause}"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("expected_format", "text"), re.findall(r"```text (\w+)\n(.*?)```", MANUAL, re.DOTALL)
)
def test_documented_example_has_its_stated_format(read_content, expected_format, text):
    corpus = read_content(text)
    assert (corpus.summary()["format"], corpus.spectrum) == (
        expected_format,
        Spectrum([2, 1], [1, 2]),
    )


SITE = Counter({"123456": 9, "007": 3, 'a"b': 3, "c,d": 2, " e ": 1, "NULL": 1})
ROWS = [(password,) for password in [*SITE.elements(), "", None]]
SPECTRUM_QUERY, COUNTS_QUERY = re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)


def assert_site_counts(corpus, query):
    assert corpus.spectrum == Spectrum.from_counts(list(SITE.values()))
    assert corpus.passwords is None if query == SPECTRUM_QUERY else get_counts(corpus) == SITE


@pytest.mark.parametrize("query", [SPECTRUM_QUERY, COUNTS_QUERY], ids=["spectrum", "counts"])
class TestDocumentedQueries:
    @pytest.mark.parametrize("options", ["FORMAT parquet", "FORMAT csv, COMPRESSION zstd"])
    def test_duckdb_export_gives_the_site_counts(self, tmp_path, query, options):
        with duckdb.connect() as database:
            database.execute("CREATE TABLE accounts (password TEXT)")
            database.executemany("INSERT INTO accounts VALUES (?)", ROWS)
            database.execute(f"COPY ({query}) TO '{tmp_path}/out' ({options}, PER_THREAD_OUTPUT)")
        assert_site_counts(read_corpus(tmp_path / "out"), query)

    def test_spark_directory_layout_gives_the_site_counts(self, tmp_path, query):
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE TABLE accounts (password TEXT)")
            database.executemany("INSERT INTO accounts VALUES (?)", ROWS)
            cursor = database.execute(query)
            header, rows = [column[0] for column in cursor.description], cursor.fetchall()
        (tmp_path / "_SUCCESS").touch()
        for number, part in enumerate([[], rows[:1], rows[1:]]):
            (tmp_path / f".part-{number:05}-c000.csv.crc").write_bytes(b"crc\0\0\0\2\0")
            with (tmp_path / f"part-{number:05}-c000.csv").open("w", newline="") as file:
                csv.writer(file).writerows([header, *part])
        assert_site_counts(read_corpus(tmp_path), query)
