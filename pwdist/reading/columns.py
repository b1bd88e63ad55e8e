"""Assigning roles to columns. A header name only proposes a count column: the rows decide.

A table of counts has each password once, whereas a table of accounts repeats them. Reading its ids
or totals as counts would raise the passwords of single accounts to `MIN_ACCOUNT_COUNT`.
"""

import math
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from statistics import fmean, median

from pwdist.errors import CorpusError
from pwdist.reading.cells import parse_integer
from pwdist.reading.options import ReadOptions

KEY_ROLES = ("password", "digest")

type ColumnIndexes = dict[str, int]
"""The index of each column to read, by its role."""
type Rows = Sequence[Sequence[str]]

# Matched in lower case, with all but letters and digits removed. Earlier patterns win.
_NAME_PATTERNS = {
    "password": (
        "(user|login|account|member|customer|raw|plain|plaintext|clear|cleartext)?"
        "passwords?(text|plain|plaintext)?",
        "pass|passwd|pwd?|pword|passphrase|passcode|plain|plaintext|cleartext|pin"
        "|passwort|kennwort|motdepasse|contraseña|senha|wachtwoord|hasło|пароль|密码|パスワード",
    ),
    "digest": (
        "(password|pass|pwd?)?(digest|hmac|hash|md5|sha1|sha256|ntlm)|(hashed|encrypted)password",
    ),
    "count": (
        "counts?|count(1|star|all)|(countof|countaof)?passwords?count|counta?(of)?passwords?|cnt",
        "freq|frequency|occurrences?|anzahl|häufigkeit|nombre(de)?fois|cantidad|количество|次数",
        "(n|num|numberof)?(accounts|users)|(account|user)count|n|num|total|times|timesseen|uses",
    ),
    "multiplicity": ("multiplicity|howmany|(n|num|numberof|distinct)passwords|distinct",),
    "rank": ("rank|ranking|position|index|row|no",),
    "account": (
        "(user|account|login|member|customer)?(id|name)|[ug]?uid|(login)?username|user|login"
        "|account|e?mail(address)?",
    ),
}
_SMALL_ROW_COUNT = 20


def match_column_roles(names: Sequence[str], chosen: dict[str, str]) -> dict[str, list[int]]:
    """Find the candidate columns for each role.

    Args:
        names: The header.
        chosen: The caller's column for a role: a name, or a number from 1. The other roles are
            matched against `_NAME_PATTERNS`.

    Returns:
        The column indexes of each role that has any.
    """
    roles = {
        role: [
            index
            for index, name in enumerate(names)
            if column.lower() in (name.lower(), f"{index + 1}")
        ]
        for role, column in chosen.items()
    }
    chosen_indexes = {index for candidates in roles.values() for index in candidates}
    normalized_names = {
        index: re.sub(r"[\W_]", "", x.lower())
        for index, x in enumerate(names)
        if index not in chosen_indexes
    }
    for role in _NAME_PATTERNS.keys() - chosen:
        for pattern in _NAME_PATTERNS[role]:
            roles[role] = roles.get(role) or [
                index
                for index in normalized_names
                if re.fullmatch(pattern, normalized_names[index])
            ]
    return {role: candidates for role, candidates in roles.items() if candidates}


def choose_columns(names: Sequence[str], rows: Rows, options: ReadOptions) -> ColumnIndexes:
    """Select the columns to read.

    Args:
        names: The header, with empty names if the table has none.
        rows: A sample of the rows.
        options: The reader's options.

    Returns:
        The index of one column for each role that is read.

    Raises:
        CorpusError: A required column is missing or ambiguous.
    """
    candidates = match_column_roles(names, options.columns)
    for role, column in options.columns.items():
        if role not in candidates and column != "none":
            raise CorpusError(f"--{role}-column is {column!r}, but there is no such column.")
    if len(names) == 1 and not candidates:
        return {"count" if options.format == "counts" else "password": 0}
    known = {index for indexes in candidates.values() for index in indexes}
    unknown = [
        index for index, name in enumerate(names) if index not in known and (name or len(names) < 3)
    ]
    unknown = [index for index in unknown if not rows or any(row[index] for row in rows)]
    numeric = [
        index for index in unknown if rows and all(parse_integer(row[index]) for row in rows)
    ]
    is_keyless = not candidates.keys() & {*KEY_ROLES}
    has_only_numbers = "multiplicity" in candidates or not (unknown or "account" in candidates)
    if options.format == "counts" or (is_keyless and has_only_numbers):
        return _select_unique_columns(candidates, ["count", "multiplicity"])
    if is_keyless and (
        "count" not in candidates or len(unknown) != 1 or "account" in candidates or numeric
    ):
        raise CorpusError(
            "No column is named as the password. Give --password-column, or for a spectrum name "
            "the columns frequency and multiplicity."
        )
    if is_keyless:
        candidates["password"] = [unknown.pop()]
    if options.format == "ranked":
        return _select_unique_columns(candidates, ["password", "rank"])
    columns = _select_unique_columns(candidates, [*KEY_ROLES, "count"])
    is_pin = "password" in columns and names[columns["password"]].lower() == "pin"
    if is_pin and unknown and options.password_column is None:
        raise CorpusError("The password may be the PIN, or another column. Give --password-column.")
    if options.count_column is None and "count" in columns:
        other_indexes = {index for index, name in enumerate(names) if name} - {*columns.values()}
        if not _has_valid_counts(
            columns, other_indexes - {*candidates.get("rank", ())}, names, rows
        ):
            del columns["count"]
    elif numeric and len(names) == 2 and not options.format and not options.columns:
        raise _create_ambiguous_count_error(numeric[0])
    return columns


def _select_unique_columns(candidates: dict[str, list[int]], roles: Sequence[str]) -> ColumnIndexes:
    columns = {role: candidates[role][0] for role in roles if role in candidates}
    if sum(len(candidates[role]) for role in columns) > len({*columns.values()}):
        raise CorpusError("Several columns match. Give --password-column or --count-column.")
    if roles[0] not in columns and "digest" not in columns:
        raise CorpusError(f"No column is named as the {roles[0]}. Give --{roles[0]}-column.")
    return columns


def _has_valid_counts(
    columns: ColumnIndexes, other_indexes: set[int], names: Sequence[str], rows: Rows
) -> bool:
    index, keys = columns["count"], [columns[role] for role in KEY_ROLES if role in columns]
    keyed = ((tuple(row[key] for key in keys), parse_integer(row[index])) for row in rows)
    pairs = [(key, number) for key, number in keyed if any(key) and number is not None]
    is_unique = any(len({row[other] for row in rows}) == len(rows) for other in other_indexes)
    has_ids = is_unique or "account" in match_column_roles(
        [names[other] for other in other_indexes], {}
    )
    is_plain = len(dict(pairs)) == len(pairs) and not is_row_number_sequence(
        [*dict(pairs).values()]
    )
    is_declared = not other_indexes and (is_plain or "count" in names[index].lower())
    if (verdict := is_count_column(pairs, has_ids=has_ids, is_declared=is_declared)) is None:
        raise _create_ambiguous_count_error(index)
    return verdict


def _create_ambiguous_count_error(index: int) -> CorpusError:
    return CorpusError(
        f"The numbers in column {index + 1} may or may not be counts. "
        f"Give --count-column {index + 1} if they are, or --count-column none if each row is one "
        "account."
    )


def is_count_column(
    rows: Sequence[tuple[Hashable, int]], *, has_ids: bool = False, is_declared: bool = False
) -> bool | None:
    """Decide whether a numeric column holds counts.

    Args:
        rows: A sample of (password, number) pairs.
        has_ids: Whether another column could identify accounts.
        is_declared: Whether the column is labelled as a count, and is the only non-key column.

    Returns:
        True for counts, False for another quantity, or None if that is ambiguous.
    """
    numbers, occurrences = [number for _, number in rows], Counter(password for password, _ in rows)
    if set(numbers) <= {1}:
        return True
    repeated = [row for row in rows if occurrences[row[0]] > 1]
    is_descending = numbers == sorted(numbers, reverse=True) and numbers[0] > numbers[-1]
    singleton_numbers = [number for password, number in rows if occurrences[password] == 1]
    if 10 * max(occurrences.values()) < len(rows) and _has_partial_counts(
        repeated, singleton_numbers
    ):
        return None if has_ids else True
    if is_declared and (not repeated or len(rows) < _SMALL_ROW_COUNT):
        return True
    if has_ids or is_row_number_sequence(numbers):
        return False if repeated and not is_descending else None
    if len(repeated) > _SMALL_ROW_COUNT * is_declared:
        return None
    is_right_skewed = median(numbers) <= min(3 * min(numbers), max(numbers) / 2)
    return is_descending or is_right_skewed or (len(rows) < 10 and min(numbers) < 5) or None


def is_row_number_sequence(numbers: Sequence[int]) -> bool:
    """Return whether `numbers` are consecutive. Fewer than 10 must also be in ascending order."""
    ordered = sorted(numbers) if len(numbers) >= 10 else numbers
    return len(numbers) >= 4 and all(
        current - previous == 1 for previous, current in pairwise(ordered)
    )


def _has_partial_counts(
    repeated: Sequence[tuple[Hashable, int]], singleton_numbers: Sequence[int]
) -> bool:
    """Test for concatenated count tables, in which repeated passwords have larger numbers.

    This is a two-proportion z-test. A number that is equal on all of a password's rows is its
    total, not a partial count.
    """
    if len(repeated) < 10 or not singleton_numbers or len(set(repeated)) == len(dict(repeated)):
        return False
    singleton_median = median(singleton_numbers)
    groups = (
        [number > singleton_median for number in singleton_numbers],
        [number > singleton_median for _, number in repeated],
    )
    pooled = fmean(groups[0] + groups[1])
    standard_error = math.sqrt(
        pooled * (1 - pooled) * (1 / len(singleton_numbers) + 1 / len(repeated))
    )
    return fmean(groups[1]) - fmean(groups[0]) > 4 * standard_error
