"""The tables that format 2 does not require: the running period's tallies, and ended periods.

A process of an earlier release fails on an unknown column, but ignores an unknown table. So it can
go on counting beside this release, and a site can roll back.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from meter.collect.periods import Period
from meter.collect.strengths import Strengths
from pwdist.errors import require_extra

with require_extra("collect"):
    import sqlalchemy as sql

_schema = sql.MetaData()
_tally_table = sql.Table(
    "pwdist_tallies",
    _schema,
    sql.Column("key_check", sql.Text, nullable=False),
    sql.Column("model_counts", sql.JSON, nullable=False),
    sql.Column("structures", sql.LargeBinary, nullable=False),
    sql.Column("newest_structures", sql.LargeBinary, nullable=False),
    sql.Column("newest_password_count", sql.Integer, nullable=False),
)
_period_table = sql.Table(
    "pwdist_periods",
    _schema,
    sql.Column("last_day", sql.Date, nullable=False),
    sql.Column("number", sql.Integer, nullable=False),
    sql.Column("strengths", sql.JSON, nullable=False),
    sql.Column("model_counts", sql.JSON, nullable=False),
)


@dataclass(frozen=True, repr=False)
class TallyRow:
    """The single row of `pwdist_tallies`.

    Attributes:
        key_check: The key check value of its collection, since an earlier release's
            `pwdist collect --delete` leaves the row in place.
        model_counts: The number of accounts that each default model rated.
        structures: The plaintext structure tally. Its layout is part of the stored format.
        newest_structures: The encrypted remainder of that tally.
        newest_password_count: The distinct passwords tallied since `structures` was last updated.
    """

    key_check: str
    model_counts: dict[str, int] = field(default_factory=dict)
    structures: bytes = b""
    newest_structures: bytes = b""
    newest_password_count: int = 0


def read_tally_row(connection: sql.Connection, key_check: str) -> TallyRow:
    """Return the row of the collection with `key_check`, or an empty one if it has none."""
    rows = (TallyRow(**row) for row in _read_rows(connection, _tally_table))
    return next((row for row in rows if row.key_check == key_check), TallyRow(key_check))


def write_tally_row(connection: sql.Connection, row: TallyRow) -> None:
    """Replace the stored row with `row`, creating the table if it is missing."""
    _tally_table.create(connection, checkfirst=True)
    if not connection.execute(sql.update(_tally_table), asdict(row)).rowcount:
        connection.execute(sql.insert(_tally_table), asdict(row))


def read_ended_periods(connection: sql.Connection) -> list[Period]:
    """Return the stored periods, oldest first."""
    return [
        Period(
            row["last_day"],
            replace(Strengths.from_counts(row["strengths"]), model_counts=row["model_counts"]),
        )
        for row in sorted(_read_rows(connection, _period_table), key=lambda row: row["number"])
    ]


def reset_summary_tables(connection: sql.Connection, periods: Sequence[Period]) -> None:
    """Drop both tables, then store the histograms of `periods`, which are oldest first."""
    _schema.drop_all(connection)
    for number, period in enumerate(periods):
        _period_table.create(connection, checkfirst=True)
        connection.execute(
            sql.insert(_period_table).values(
                last_day=period.last_day,
                number=number,
                strengths=period.strengths.counts,
                model_counts=period.strengths.model_counts,
            )
        )


def _read_rows(connection: sql.Connection, table: sql.Table) -> Sequence[sql.RowMapping]:
    if not sql.inspect(connection).has_table(table.name):
        return []
    return connection.execute(sql.select(table)).mappings().all()
