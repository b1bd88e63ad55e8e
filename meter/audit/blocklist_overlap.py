"""Detection of a blocklist that was made from the audited corpus, and its held-out substitute."""

from itertools import compress
from typing import NamedTuple
from unicodedata import normalize

from meter.audit.accounts import AccountSplit, RowMask
from meter.audit.blocklists import select_popular_passwords
from meter.audit.site_models import OVERLAP_THRESHOLD
from meter.blocklist import Blocklist


class BlocklistOverlap(NamedTuple):
    """The corpus's top passwords that a blocklist seems to be made from.

    Attributes:
        listed: Those that are on the blocklist.
        unlisted: Those that are not.
        top_count: The rank in the corpus at which they end.
    """

    listed: list[str]
    unlisted: set[str]
    top_count: int


def find_blocklist_overlap(
    blocklist: Blocklist, popular: list[str], min_length: int
) -> BlocklistOverlap | None:
    """Detect whether a blocklist was probably made from a corpus, or an earlier export of it.

    This is a heuristic. A false positive overstates the loss, by unblocking some passwords.

    Args:
        blocklist: The list to check.
        popular: The corpus's popular passwords, most frequent first.
        min_length: The policy's minimum length. The list may omit shorter passwords.

    Returns:
        The overlap, if the list has every popular password of `min_length`, or if over 75% of its
        entries are among as many of the corpus's top passwords. Otherwise None.
    """
    is_listed = [password in blocklist for password in popular]
    if not any(is_listed):
        return None
    lengths = [len(normalize("NFC", password)) for password in popular]
    top_count = len(popular)
    if not all(compress(is_listed, (length >= min_length for length in lengths))):
        min_listed_length = min(compress(lengths, is_listed))
        eligible = [index for index, length in enumerate(lengths) if length >= min_listed_length]
        top_count = eligible[: len(blocklist)][-1] + 1
        if sum(is_listed[:top_count]) <= OVERLAP_THRESHOLD * len(blocklist):
            return None
    listed = list(compress(popular, is_listed))
    return BlocklistOverlap(listed, set(popular[:top_count]).difference(listed), top_count)


def find_substitute_rows(
    accounts: AccountSplit, blocklist: Blocklist, overlap: BlocklistOverlap, min_count: int
) -> RowMask:
    """Apply a blocklist as if only the training half had been used to make it.

    Args:
        accounts: The split corpus.
        blocklist: The list. Entries from other sources are kept.
        overlap: The result of `find_blocklist_overlap` for it.
        min_count: The minimum number of training accounts for a blocked password.

    Returns:
        A mask of the blocked rows.
    """
    training_top = select_popular_passwords(accounts.training, min_count)[: overlap.top_count]
    rows = accounts.find_listed(
        Blocklist.from_passwords(text for text in training_top if text not in overlap.unlisted)
    )
    learned = Blocklist.from_passwords(overlap.listed)
    if len(blocklist) > len(learned):
        rows |= accounts.find_listed(blocklist) & ~accounts.find_listed(learned)
    return rows
