import duckdb
import pytest

from pwdist import CorpusError, read_corpus


@pytest.fixture
def read_content(tmp_path):
    """Return a function that writes text or bytes to a file, and reads it as a corpus."""

    def write_and_read(content, name="corpus.txt", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(path, **options)

    return write_and_read


@pytest.fixture
def read_counts(read_content):
    """Return a function like `read_content`'s, whose result maps each password to its count."""

    def read_as_dict(*arguments, **options):
        corpus = read_content(*arguments, **options)
        return dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True))

    return read_as_dict


@pytest.fixture
def get_read_error(read_content):
    """Return a function that expects a `CorpusError` without `secret`, and returns its message."""

    def capture_message(*arguments, **options):
        with pytest.raises(CorpusError) as caught:
            read_content(*arguments, **options)
        error = caught.value
        while error:
            assert "secret" not in repr(error).lower()
            error = error.__cause__ or error.__context__
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return capture_message


@pytest.fixture(scope="session")
def build_parquet(tmp_path_factory):
    """Return a function that serializes columns, each given as a list, as Parquet."""
    path = tmp_path_factory.mktemp("parquet") / "table"

    def serialize_columns(**columns):
        cells = ", ".join(f"unnest(${name}) AS {name}" for name in columns)
        database.execute(f"COPY (SELECT {cells}) TO '{path}' (FORMAT parquet)", columns)
        return path.read_bytes()

    with duckdb.connect() as database:
        yield serialize_columns
