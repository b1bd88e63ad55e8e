"""Detecting an account that has several rows, as in a log or a join, across all input files.

Such rows could raise its password's count to `MIN_ACCOUNT_COUNT`. Any column may be the account
identifier, so each candidate column is tracked, at eight bytes a row.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pwdist.errors import CorpusError
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.reading.cells import Cells
from pwdist.reading.columns import ColumnIndexes, Rows, match_column_roles
from pwdist.reading.options import ReadOptions

type Hashes = NDArray[np.uint64]

_HALF_BITS = np.uint64(32)
_LOW_HALF_MASK = np.uint64(0xFFFFFFFF)
_NULL_MARKERS = ("", "NULL", "null", "\\N", "None", "N/A", "NA", "-", "0", "-1")
_MIN_INFLATING_REPEATS = 2  # one repeat may be an id collision between two sites
_MIN_REPEATS, _MIN_REPEAT_SHARE = 20, 0.008
_MIN_UNIQUE_SHARE = 0.9
_MIN_PLACEHOLDER_PASSWORDS, _MIN_PLACEHOLDER_SHARE = 20, 0.05


class AccountRows:
    """The hashed (password, value) pairs of each column that could identify an account.

    Args:
        options: The reader's options.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._pairs: dict[tuple[int, bool], list[Hashes]] = defaultdict(list)
        self._named_indexes: set[int] = set()

    def select_columns(
        self, columns: ColumnIndexes, names: Sequence[str], rows: Rows
    ) -> ColumnIndexes:
        """Return the further columns of a file that `add_table` needs.

        If the passwords are not kept, memory must not grow with the file. Then no column is
        selected, and only `rows` are searched.

        Args:
            columns: The columns that are read.
            names: The header.
            rows: A sample of the rows.
        """
        options, key_index = self._options, columns.get("password", columns.get("digest"))
        if key_index is None or options.keep_doubtful or options.format == "ranked" or not rows:
            return {}
        account_indexes = match_column_roles(names, options.columns).get("account", [])
        self._named_indexes = {index for index in account_indexes if names[index].lower() != "name"}
        sample = list(zip(*rows, strict=True))
        key_count = len(set(sample[key_index]))
        indexes = [
            index
            for index, cells in enumerate(sample)
            if index not in columns.values()
            and (10 if index in self._named_indexes else 2) * len(set(cells)) > key_count
        ]
        if (
            columns.keys() == {"password"}
            and options.keep_passwords
            and options.format != "digests"
        ):
            return {str(index): index for index in indexes}
        table = {str(x): Cells.from_strings(sample[x]) for x in self._named_indexes & {*indexes}}
        self.add_table(table | {"password": Cells.from_strings(sample[key_index])})
        return {}

    def add_table(self, table: dict[str, Cells]) -> None:
        """Record the columns that `select_columns` chose, and remove them from `table`."""
        if names := [*filter(str.isdecimal, table)]:
            passwords = table["password"].compute_hashes() & ~_LOW_HALF_MASK
            has_password = table["password"].lengths > 0
            for name in names:
                pairs = passwords | table.pop(name).compute_hashes() >> _HALF_BITS
                column = int(name), int(name) in self._named_indexes
                self._pairs[column].append(pairs if has_password.all() else pairs[has_password])

    def refuse_repeated_accounts(self) -> None:
        """Raise `CorpusError` if the rows recorded show an account several times."""
        for (index, is_named), parts in sorted(self._pairs.items()):
            if _has_repeated_account(np.concatenate(parts), is_named):
                raise CorpusError(
                    f"Rows repeat both a password and column {index + 1}, as if an account had "
                    "several. Export one row for each account, or give --keep-doubtful."
                )


def _has_repeated_account(rows: Hashes, is_named: bool) -> bool:
    """Return whether one column shows an account with several rows.

    Args:
        rows: Each is half a hash of its password, then half a hash of its value in the column.
        is_named: The column's name says that it identifies accounts.
    """
    rows.sort()
    if np.count_nonzero(rows[1:] == rows[:-1]) < _MIN_INFLATING_REPEATS:
        return False
    pairs, row_counts = np.unique(rows, return_counts=True)
    values, value_indexes, password_counts = np.unique(
        pairs & _LOW_HALF_MASK, return_inverse=True, return_counts=True
    )
    is_shared = _find_shared_values(values, password_counts, is_named)
    account_counts = np.where(is_shared[value_indexes], row_counts, 1)
    repeats = row_counts - account_counts
    is_unique = (
        np.count_nonzero(~is_shared) >= _MIN_UNIQUE_SHARE * password_counts[~is_shared].sum()
    )
    is_frequent = repeats.sum() >= max(_MIN_REPEATS, _MIN_REPEAT_SHARE * len(rows))
    if is_named and is_unique and (is_frequent or repeats.max() >= MIN_ACCOUNT_COUNT - 1):
        return True
    _, starts, value_counts = np.unique(pairs >> _HALF_BITS, return_index=True, return_counts=True)
    row_totals, account_totals = (
        np.add.reduceat(row_counts, starts),
        np.add.reduceat(account_counts, starts),
    )
    is_inflated = (
        (row_totals >= MIN_ACCOUNT_COUNT)
        & (account_totals < MIN_ACCOUNT_COUNT)
        & (row_totals - account_totals >= _MIN_INFLATING_REPEATS)
    )
    # A column computed from the password, such as its hash, has one value for each password.
    return bool(is_inflated.any() and (is_named or value_counts.max() >= MIN_ACCOUNT_COUNT))


def _find_shared_values(
    values: Hashes, password_counts: NDArray[np.intp], is_named: bool
) -> NDArray[np.bool_]:
    """Flag the values that many accounts have: null markers, placeholders, dates and the like.

    One account may have had many passwords too. So a value with many is shared only if it is
    a placeholder that fills much of the column, or if most values are shared.
    """
    markers = Cells.from_strings([x for null in _NULL_MARKERS for x in (null, f'"{null}"')])
    is_null = np.isin(values, markers.compute_hashes() >> _HALF_BITS)
    has_many = password_counts >= MIN_ACCOUNT_COUNT
    threshold = max(_MIN_PLACEHOLDER_PASSWORDS, _MIN_PLACEHOLDER_SHARE * password_counts.sum())
    is_sharing_common = np.count_nonzero(password_counts > 1) > max(
        1, (1 - _MIN_UNIQUE_SHARE) * len(values)
    )
    return (
        is_null
        if is_named
        else is_null | has_many & (is_sharing_common | (password_counts >= threshold))
    )
