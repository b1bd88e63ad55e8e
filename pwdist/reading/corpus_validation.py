"""Detecting counted values that are not passwords: totals, null markers and hashes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pwdist.corpus import Corpus
from pwdist.errors import CorpusError
from pwdist.reading.options import ReadOptions

HEAD_SIZE, SAMPLE_SIZE = 20, 2000
"""Validation reads this many of the most frequent passwords, and a uniform sample of this size."""

_COLLECTOR_REMEDY = (
    "To count passwords that are stored salted, use the collector (pwdist collect --help)."
)
_SALTED = r"""(?x:
    (?:\w+\$)?\$(?:2[abxy]?|argon2\w+|scrypt|pbkdf2[\w-]*|bcrypt[\w-]*|apr1|[1567yPHS])\$.{20,}
    | (?:pbkdf2|scrypt|argon2|bcrypt|md5|sha\d+)[\w:-]*\$.{20,}     # Django, Werkzeug
    | \{[\w-]*(?i:ssha|smd5|crypt|pbkdf2|argon2)[\w-]*\}.{13,}      # LDAP, Spring
    | \{[\w.-]+\}(?:\{[^}]+\}|\$\w+\$).{16,}                        # Spring, Dovecot
    | AQAAAA[\w+/=]{60,}                                            # ASP.NET Identity
)"""
_DIGEST = r"""(?x:
    (?:\\x|0x|\*)?(?!\d*$)(?:[0-9a-f]{16}|[0-9a-f]{32,128}|[0-9A-F]{16}|[0-9A-F]{32,128})
    | [\w+/-]{22,86}==? | \{[\w.-]+\}\ ?[\w+/=.-]{16,} | [0-9a-fA-F]{32,128}[:$].+
    | (?i:md5|sha\d+|\$nt)[:$]?[0-9a-fA-F]{32,128}
)"""
HASH_PATTERN = f"{_SALTED}|{_DIGEST}"
EMAIL_PATTERN = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
_PADDED = r"(?s) .*|.*[ \t\n]"
_PADDING_ERROR = "begin or end with a space or a line break, as if padded. Strip it"
_ERRORS_BY_PATTERN = {
    rf"{EMAIL_PATTERN}[ \t,;:|].+": "hold an address and more. Give --password-column",
    r'".*"': "are in double quotes, as JSON writes them. Export CSV",
    _PADDED: _PADDING_ERROR,
}
TOTAL_LABEL = r"(?i:\W*(?:(?:grand )?totals?|sum|summe|gesamt)\W*)"
_NULL_MARKER = (
    rf"[ -/:-@\[-`{{-~]+|[(<\[{{].*[)>\]}}]|\\N|(?i:null|nil|none|#?n/?a|nan)|0|-1|{TOTAL_LABEL}"
)
_MAX_HASH_SHARE, _MAX_MARKER_SHARE, _MAX_LABEL_SHARE = 0.02, 0.01, 0.15
_MAX_NON_UTF8_SHARE = 0.01
# Published word lists have a few duplicates, so the threshold is above zero.
_MIN_REPEAT_SHARE = 0.001


def is_majority_match(pattern: str, values: Iterable[str]) -> bool:
    """Return whether over half of the distinct `values` fully match the regex `pattern`."""
    distinct = set(values)
    return 2 * sum(map(bool, map(re.compile(pattern).fullmatch, distinct))) > len(distinct)


def refuse_salted(values: Iterable[str]) -> None:
    """Raise `CorpusError` if most of the distinct `values` are salted hashes."""
    if is_majority_match(_SALTED, values):
        raise CorpusError(
            f"These are salted hashes, which differ for equal passwords. {_COLLECTOR_REMEDY}"
        )


def refuse_padding(passwords: Sequence[str]) -> None:
    """Raise `CorpusError` if most of several `passwords` have surrounding whitespace."""
    if len(set(passwords)) > 1 and is_majority_match(_PADDED, passwords):
        raise CorpusError(f"Most passwords {_PADDING_ERROR}.")


def validate_corpus(
    corpus: Corpus, options: ReadOptions, *, has_counts: bool, skipped_accounts: int
) -> Corpus:
    """Check that the counted values are passwords.

    Args:
        corpus: The counted corpus.
        options: The reader's options.
        has_counts: Whether the input had a count column.
        skipped_accounts: The number of accounts in the skipped rows, which a total may include.

    Returns:
        The corpus without its total row, and without its passwords if they are digests.

    Raises:
        CorpusError: The values are null markers, salted or mixed hashes, padded, quoted, in
            another encoding, or never repeated.
    """
    reading = corpus.reading
    if has_counts and not options.keep_doubtful and _has_total_row(corpus, skipped_accounts):
        reading.skipped["total row"] += 1
        corpus = corpus.drop_top_password()
    if corpus.passwords:
        sample = corpus.passwords[:: len(corpus.passwords) // SAMPLE_SIZE + 1]
        refuse_salted(sample)
        if not options.keep_doubtful:
            _refuse_null_markers(
                corpus.passwords[:HEAD_SIZE], corpus.counts[:HEAD_SIZE].tolist(), corpus.accounts
            )
        for pattern, message in _ERRORS_BY_PATTERN.items():
            if (
                not options.format
                and reading.format != "mapping"
                and is_majority_match(pattern, sample)
            ):
                raise CorpusError(f"Most passwords {message}, or give --format to keep them so.")
        if reading.files and options.keep_passwords and not options.encoding:
            refuse_other_encoding(sample)
        if reading.format != "digests" and _is_digest_sample(sample, options):
            corpus = replace(corpus.drop_plaintext(), reading=replace(reading, format="digests"))
    if not has_counts and options.format is None:
        _require_repeats(corpus)
    return corpus


def _has_total_row(corpus: Corpus, skipped_accounts: int) -> bool:
    """Return whether the top count is the sum of the others. Small tables also need a label."""
    (top_count,) = corpus.spectrum.get_count_at_rank(1)
    if top_count < 2 or 2 * top_count - corpus.accounts not in (0, skipped_accounts):
        return False
    if not corpus.passwords or corpus.counts[0] < top_count:
        return corpus.reading.format == "counts" and corpus.distinct > 10
    return bool(
        re.fullmatch(r"\D*|.* .*" if corpus.distinct > 10 else TOTAL_LABEL, corpus.passwords[0])
    )


def _refuse_null_markers(head: list[str], counts: list[int], accounts: int) -> None:
    for value, count in zip(head, counts, strict=True):
        is_marker = count >= max(_MAX_MARKER_SHARE * accounts, 10) and re.fullmatch(
            _NULL_MARKER, value
        )
        is_outlier = len(head) == HEAD_SIZE and count >= max(
            _MAX_LABEL_SHARE * accounts, 8 * counts[4], 50
        )
        # A site's default password can also be an outlier, but it has a digit.
        if is_marker or (is_outlier and not re.search(r"\d", value)):
            raise CorpusError(
                f"{count:,} of the {accounts:,} accounts have one value, which looks like a total, "
                "or a null marker such as NULL or (blank). Give it to --skip, or give "
                "--keep-doubtful if it is a password."
            )


def refuse_other_encoding(sample: list[str]) -> None:
    """Raise `CorpusError` if at least 10 values of `sample`, and 1% of it, are not UTF-8."""
    invalid_count = sum(bool(re.search("[\udc80-\udcff]", value)) for value in sample)
    if invalid_count >= max(_MAX_NON_UTF8_SHARE * len(sample), 10):
        raise CorpusError(
            f"About {invalid_count / len(sample):.0%} of the passwords are not UTF-8. "
            "Give --encoding, such as cp1252, or --encoding utf-8 to count their bytes as they are."
        )


def _is_digest_sample(sample: list[str], options: ReadOptions) -> bool:
    hash_count = sum(bool(re.fullmatch(HASH_PATTERN, value)) for value in sample)
    is_mixed = min(hash_count, len(sample) - hash_count) >= max(_MAX_HASH_SHARE * len(sample), 3)
    if is_mixed and not options.keep_doubtful:
        raise CorpusError(
            f"About {hash_count / len(sample):.0%} of the passwords look like hashes. "
            "Export one kind, or give --keep-doubtful if all are passwords, or "
            "--format digests if none is."
        )
    return (
        2 * hash_count > len(sample) and not is_mixed and options.format not in ("list", "ranked")
    )


def _require_repeats(corpus: Corpus) -> None:
    repeats = corpus.accounts - corpus.distinct
    if repeats >= _MIN_REPEAT_SHARE * corpus.accounts:
        return
    cause = f"There are {'almost ' if repeats else ''}no repeats in {corpus.accounts:,} rows"
    if corpus.reading.format == "digests":
        raise CorpusError(f"{cause} of hashes, so they seem salted. {_COLLECTOR_REMEDY}")
    raise CorpusError(
        f"{cause}, so nothing shows which passwords are popular and no law can be fitted. "
        "Export one row for each account, or give --count-column. If it is a public list with "
        "the commonest first, --format ranked --public builds a meter that holds all of it."
    )
