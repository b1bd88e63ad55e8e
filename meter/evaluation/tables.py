"""Tables of numbers by password: other meters' scores, and reference strengths.

No message quotes a cell, since any cell of a malformed table may be a password.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from meter.evaluation.attackers import RatedPasswords
from pwdist.errors import CorpusError
from pwdist.files import open_private_output
from pwdist.reading.cells import Cells
from pwdist.reading.columns import match_column_roles
from pwdist.reading.corpus_validation import TOTAL_LABEL, refuse_padding
from pwdist.reading.dialect import Dialect, find_header, infer_headerless_dialect, sample_lines
from pwdist.reading.errors import QuotingError, describe_without_options
from pwdist.reading.hexcode import decode_password, encode_password
from pwdist.reading.lines import read_chunks
from pwdist.reading.splitting import split_table
from pwdist.spectrum import Floats

_MEAN_LABEL = r"(?i:\W*(?:average|mean|avg|mittelwert|(?:grand )?total)\W*)"


@dataclass(frozen=True)
class ScoreTable:
    """A table of numeric columns, with one row for each password.

    Attributes:
        path: The source file, for error messages.
        passwords: Each row's password.
        columns: The numeric columns by name.
    """

    path: Path
    passwords: list[str] = field(repr=False)
    columns: dict[str, Floats]

    def get_scores(self, passwords: list[str]) -> dict[str, Floats]:
        """Look up passwords in every column.

        Args:
            passwords: The passwords to look up. NFC and NFD forms of a row's password match too.

        Returns:
            Each column's values in the order of `passwords`.

        Raises:
            CorpusError: A password is missing, or has conflicting rows.
        """
        row_by_password = {password: row for row, password in enumerate(self.passwords)}
        last_rows = [row_by_password[password] for password in self.passwords]
        if any((column != column[last_rows]).any() for column in self.columns.values()):
            raise CorpusError(f"{self.path} gives one password two different scores.")
        # Another meter's output may be normalized to NFC or NFD.
        for form in "NFC", "NFD":
            row_by_password = {
                normalize(form, password): row for password, row in row_by_password.items()
            } | row_by_password
        if missing := [
            line for line, password in enumerate(passwords, 1) if password not in row_by_password
        ]:
            raise CorpusError(
                f"{self.path} has no score for {len(missing):,} of the {len(passwords):,} test "
                f"passwords. --write-passwords lists them all; the first missing is line "
                f"{missing[0]:,}. Keep spaces and leading zeros, and save as UTF-8."
            )
        rows = [row_by_password[password] for password in passwords]
        return {name: column[rows] for name, column in self.columns.items()}

    def to_reference(self, rng: int) -> tuple[RatedPasswords, ScoreTable]:
        """Interpret the `strength` and optional `weight` columns as ground truth.

        Args:
            rng: The seed for breaking ties in strength.

        Returns:
            The sample, weakest first, and a table of the remaining columns.

        Raises:
            CorpusError: `strength` is missing, a weight is not positive, the passwords are empty or
                padded, or a row is a total or a mean.
        """
        scores = {name.lower(): column for name, column in self.columns.items()}
        if "strength" not in scores:
            raise CorpusError(f"{self.path} needs a column of numbers named strength.")
        strength = scores.pop("strength")
        weight = scores.pop("weight", np.ones(len(strength)))
        if not np.all(np.isfinite(weight) & (weight > 0)):
            raise CorpusError(f"{self.path}: every weight must be finite and positive.")
        if not any(self.passwords):
            raise CorpusError(f"{self.path}: the password column is empty.")
        refuse_padding(self.passwords)
        _refuse_summary_row(self.path, self.passwords, [strength, weight])
        alphabetical = sorted(range(len(strength)), key=self.passwords.__getitem__)
        order = np.random.default_rng(rng).permutation(alphabetical)
        order = order[np.argsort(strength[order], kind="stable")]
        sample = RatedPasswords(
            [self.passwords[row] for row in order], weight[order], strength[order]
        )
        return sample, ScoreTable(self.path, self.passwords, scores)


def read_table(path: Path) -> ScoreTable:
    """Read a table of scores.

    Args:
        path: A delimited text file with a `password` column, or with no header and two columns,
            password and score.

    Returns:
        The passwords and the numeric columns.

    Raises:
        CorpusError: The file is malformed or has no scores.
    """
    try:
        try:
            return _parse_table(path, quotes=True)
        except QuotingError:  # TSV is normally unquoted, but some writers quote it like CSV.
            if _open_table(path)[0].separator != "\t":
                raise
            return _parse_table(path, quotes=False)
    except CorpusError as error:
        raise CorpusError(f"{path}: {describe_without_options(error)}") from None


def is_reference(path: Path) -> bool:
    """Return whether `path` has `password` and `strength` columns, unlike a corpus."""
    with suppress(CorpusError):  # the corpus reader reports the error, or has an option for it
        return path.is_file() and "strength" in map(str.lower, _open_table(path)[0].names)
    return False


def write_passwords(path: Path, passwords: Iterable[str]) -> None:
    """Write passwords, one per line, for another meter to score.

    Args:
        path: The output file, which only its owner can read.
        passwords: The passwords. Blank, unprintable and ambiguous ones are hex-encoded.
    """
    with open_private_output(path) as file:
        for password in passwords:
            is_plain = (
                password.strip() and password.isprintable() and not password.startswith("$HEX[")
            )
            file.write(f"{password if is_plain else encode_password(password)}\n".encode())


def _refuse_summary_row(path: Path, passwords: list[str], columns: list[Floats]) -> None:
    """Raise `CorpusError` on a spreadsheet's total or mean row, which is not a password.

    In a short table one matching sum may be coincidence, so a second sum or a label is required.
    """
    if (row_count := len(passwords)) < 3:
        return
    columns = [column for column in columns if np.isfinite(column).all() and np.ptp(column)]
    sum_count, mean_count = np.zeros((2, row_count), np.int64)
    for column in columns:
        # Each displayed cell may have been rounded.
        tolerance = 0 if np.all(column % 1 == 0) else 1e-3 * np.abs(column).sum()
        sum_count += np.abs(2 * column - column.sum()) <= tolerance
        mean_count += np.isclose(column, column.mean(), rtol=0.02)
    is_summary = sum_count >= (1 if row_count > 10 else 2)
    for row in np.flatnonzero(sum_count + mean_count):
        label = TOTAL_LABEL if sum_count[row] else _MEAN_LABEL
        is_summary[row] |= bool(re.fullmatch(f"{label}|", passwords[row])) and (
            sum_count[row] > 0 or row in (0, row_count - 1)
        )
    if is_summary.any():
        raise CorpusError(
            f"{path}: data row {is_summary.argmax() + 1:,} is the sum or the mean of the rest. "
            "Remove the total."
        )


def _open_table(path: Path) -> tuple[Dialect, Iterator[bytes]]:
    lines, chunks = sample_lines(read_chunks(path))
    dialect = find_header(lines, {}) or replace(infer_headerless_dialect(lines), names=["", ""])
    return dialect, chunks


def _parse_table(path: Path, quotes: bool) -> ScoreTable:
    dialect, chunks = _open_table(path)
    names = dialect.names if dialect.header else ["password", path.stem]
    password_index, *extra_indices = (
        match_column_roles(names, {}).get("password", [None]) if dialect.header else [0]
    )
    if password_index is None or extra_indices:
        raise CorpusError("The header must name one column password.")
    positions = {
        f"column {index + 1}": index
        for index, name in enumerate(names)
        if name and index != password_index
    }
    parts = list(
        split_table(chunks, dialect, positions | {"password": password_index}, quotes, Counter())
    )
    columns = {}
    for label, index in positions.items():
        cells = [cell.strip() for cell in _decode_cells(part[label].tolist() for part in parts)]
        if not dialect.header or any(map(_is_number, cells)):
            if names[index] in columns:
                raise CorpusError(f"The name of {label} repeats an earlier one.")
            columns[names[index]] = _parse_column(cells, [part[label] for part in parts], label)
    passwords = _decode_cells(map(decode_password, part["password"].tolist()) for part in parts)
    if not columns or not passwords:
        raise CorpusError("The table has no scores. It needs a password and a number on each line.")
    return ScoreTable(path, passwords, columns)


def _decode_cells(parts: Iterable[Iterable[bytes]]) -> list[str]:
    return [cell.decode("utf-8", "surrogateescape") for part in parts for cell in part]


def _parse_column(cells: list[str], parts: list[Cells], column: str) -> Floats:
    """Parse `cells` with a decimal point or a decimal comma, whichever is unambiguous."""
    with_point = with_comma = [_parse_number(cell, ".", ",") for cell in cells]
    if any(part.has_decimal_comma for part in parts) or any("," in cell for cell in cells):
        with_comma = [_parse_number(cell, ",", ".") for cell in cells]
    candidates = [values for values in (with_point, with_comma) if None not in values]
    if candidates and candidates[0] == candidates[-1]:
        return np.array(candidates[0], np.float64)
    if candidates:
        row = next(row for row, value in enumerate(with_point) if value != with_comma[row])
        problem = "ambiguous decimal or thousands separator. Remove thousands separators"
    else:
        row = max(with_point.index(None), with_comma.index(None))
        problem = "expected a number"
    part, row = [(part, offset) for part in parts for offset in range(len(part))][row]
    raise CorpusError(f"{part.describe_location(row)}, {column}: {problem}.")


def _parse_number(cell: str, decimal: str, thousands: str) -> float | None:
    cell = cell.replace("\N{MINUS SIGN}", "-")
    integer_part, separator, fraction = cell.partition(decimal)
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{thousands}\s']\d{{3}})+", integer_part):
        integer_part = re.sub(r"[^-\d]", "", integer_part)
    if thousands in integer_part:
        return None
    try:
        value = float(f"{integer_part}.{fraction}" if separator else integer_part)
    except ValueError:
        return None
    return None if math.isnan(value) else value


def _is_number(cell: str) -> bool:
    return _parse_number(cell, ".", ",") is not None or _parse_number(cell, ",", ".") is not None
