"""Parquet files, whose columns are chosen and read as a CSV file's are."""

import glob
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pwdist.errors import CorpusError, require_extra
from pwdist.reading.arrow import fetch_batches
from pwdist.reading.cells import Cells
from pwdist.reading.columns import ColumnIndexes, Rows, choose_columns
from pwdist.reading.options import ReadOptions

with require_extra("full"):
    import duckdb


def read_parquet(
    path: Path,
    options: ReadOptions,
    register_columns: Callable[[ColumnIndexes, list[str], Rows], ColumnIndexes],
    report_progress: Callable[[int], object],
) -> Iterator[dict[str, Cells]]:
    """Yield the selected columns of a Parquet file in batches, by role.

    Args:
        path: The file.
        options: The reader's options.
        register_columns: Called with the selected columns, the header and a sample of the rows.
            It returns further columns to read.
        report_progress: Called with the estimated number of bytes in each batch.

    Raises:
        CorpusError: The file is corrupt, or a column is ambiguous or has an unsupported type.
    """
    with (
        suppress(duckdb.Error, RuntimeError, UnicodeError),  # their messages may quote a value
        duckdb.connect(config={"threads": 1, "temp_directory": ""}) as connection,
    ):
        connection.execute("SET enable_progress_bar = false")
        table = connection.read_parquet(glob.escape(str(path.resolve())), hive_partitioning=False)
        table.create_view("file")
        sample = table.limit(2500).select("coalesce(COLUMNS(*)::VARCHAR, '')").fetchall()
        columns = choose_columns(table.columns, sample, options)
        columns |= register_columns(columns, table.columns, sample)
        cells = [
            _build_column_expression(role, index, table.types[index].id)
            for role, index in columns.items()
        ]
        bytes_per_row = path.stat().st_size / max(len(table), 1)
        for batch in fetch_batches(connection, f"SELECT {', '.join(cells)} FROM file"):
            report_progress(round(len(batch[0]) * bytes_per_row))
            yield dict(zip(columns, batch, strict=True))
        return
    raise CorpusError("The Parquet file is corrupt, or a column has an unsupported type.")


def _build_column_expression(role: str, index: int, type_id: str) -> str:
    if role == "password" and type_id not in ("varchar", "blob"):
        raise CorpusError("The password column is not text; as a number, 007 is lost. Export text.")
    value = f"#{index + 1}" if type_id == "blob" else f"#{index + 1}::VARCHAR"
    return f"coalesce({value}, '')"
