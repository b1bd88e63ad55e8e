"""Export of a site's popular passwords as a blocklist file."""

import os
from collections.abc import Callable
from typing import NamedTuple
from unicodedata import normalize

from pwdist.corpus import Corpus
from pwdist.errors import CorpusError, SettingError
from pwdist.files import open_private_output
from pwdist.fitting.coverage import get_max_blocklist_size
from pwdist.fitting.duplication import Duplication, estimate_duplication
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.reading.hexcode import encode_password, to_bytes


class BlocklistSummary(NamedTuple):
    """The result of `write_blocklist`.

    Attributes:
        lines: The number of lines written.
        accounts: The number of accounts that use a written password.
        left_out: The number of passwords that the reader's file format cannot represent.
        duplication: The estimated duplication, and the minimum account count that was applied.
    """

    lines: int
    accounts: int
    left_out: int
    duplication: Duplication


def _encode_policy_line(password: str) -> bytes:
    return encode_password(password).encode()


def _encode_pwqfilter_line(password: str) -> bytes | None:
    """Return the raw bytes, or None if they need escaping, which pwqfilter does not support."""
    return None if {"\n", "\r", "\0"} & set(password) else to_bytes(password)


def _encode_keycloak_line(password: str) -> bytes | None:
    """Lowercase the line, as Keycloak's lookup does. It rejects a file with invalid UTF-8."""
    is_text = password == password.encode(errors="replace").decode()
    return _encode_pwqfilter_line(password.lower()) if is_text else None


LINE_ENCODERS: dict[str, Callable[[str], bytes | None]] = {
    "policy": _encode_policy_line,
    "keycloak": _encode_keycloak_line,
    "pwqfilter": _encode_pwqfilter_line,
}


def select_popular_passwords(corpus: Corpus, min_count: int) -> list[str]:
    """Select the passwords to block.

    Args:
        corpus: The site's corpus.
        min_count: The minimum number of accounts for a password.

    Returns:
        The passwords, most frequent first, limited to `get_max_blocklist_size`.
    """
    if not corpus.passwords:
        return []
    # `counts` covers only passwords with text
    popular_count = int((corpus.counts >= min_count).sum())
    return corpus.passwords[
        : min(popular_count, get_max_blocklist_size(EmpiricalCdf(corpus.spectrum)))
    ]


def write_blocklist(
    corpus: Corpus,
    path: str | os.PathLike[str],
    *,
    reader: str = "policy",
    top: int | None = None,
    min_length: int = 0,
) -> BlocklistSummary:
    """Write the site's popular passwords, one per line, to a file that only its owner can read.

    Args:
        corpus: The site's corpus. Duplicated rows raise the minimum account count, with a warning.
        path: The file to write.
        reader: What will read the file: "policy", "keycloak" or "pwqfilter".
        top: The number of passwords to consider, most frequent first. None means all.
        min_length: Shorter passwords are omitted, since a length rule refuses them.

    Returns:
        The numbers of lines, accounts and omitted passwords.

    Raises:
        CorpusError: The corpus lacks passwords or counts, or no password qualifies.
        SettingError: `reader` or `top` is invalid.
    """
    if reader not in LINE_ENCODERS:
        raise SettingError(f"reader must be one of {', '.join(LINE_ENCODERS)}, got {reader!r}.")
    if top is not None and top < 1:
        raise SettingError(f"top must be at least 1, got {top!r}.")
    if corpus.ranked or corpus.passwords is None:
        raise CorpusError("A blocklist needs a corpus with both passwords and their counts.")
    duplication = estimate_duplication(corpus)
    duplication.warn(duplication.describe_min_count("the blocklist"))
    min_count = duplication.min_account_count
    passwords = select_popular_passwords(corpus, min_count)[:top]
    entries = [
        (LINE_ENCODERS[reader](password), count)
        for password, count in zip(passwords, corpus.counts, strict=False)
        if len(normalize("NFC", password)) >= min_length
    ]
    lines = dict.fromkeys(line for line, _ in entries if line)
    if not lines:
        length_clause = f" of {min_length} characters or more" if min_length else ""
        raise CorpusError(
            f"There is nothing to write: no password{length_clause} has {min_count:,} accounts."
        )
    with open_private_output(path) as file:
        file.writelines(line + b"\n" for line in lines)
    accounts = sum(int(count) for line, count in entries if line)
    return BlocklistSummary(len(lines), accounts, sum(not line for line, _ in entries), duplication)
