"""Counts password fragments, and drops those below `MIN_ACCOUNT_COUNT`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pwdist.privacy import MIN_ACCOUNT_COUNT

find_runs = re.compile(r"[0-9]+|[^\W\d_]{3,}").findall


def discount_counts(counts: ArrayLike) -> NDArray[np.float64]:
    """Return max(count - (`MIN_ACCOUNT_COUNT` - 1), 0) for each count.

    The result is continuous at the threshold, so one password changes it by at most 1.

    Args:
        counts: The numbers of distinct passwords.
    """
    return np.maximum(np.asarray(counts, np.float64) - (MIN_ACCOUNT_COUNT - 1), 0)


def count_shared_fragments(fragments_by_password: Iterable[set[str]]) -> dict[str, float]:
    """Count the passwords that contain each fragment, and apply `filter_by_min_count`.

    Args:
        fragments_by_password: The set of fragments of each distinct password.
    """
    counts: Counter[str] = Counter()
    for fragments in fragments_by_password:
        counts.update(fragments)
    return filter_by_min_count(counts)


def filter_by_min_count(counts: Mapping[str, int]) -> dict[str, float]:
    """Return the discounted counts of the fragments that reach `MIN_ACCOUNT_COUNT`, sorted by text.

    Args:
        counts: The number of distinct passwords that contain each fragment.
    """
    shared = sorted(fragment for fragment, count in counts.items() if count >= MIN_ACCOUNT_COUNT)
    return dict(
        zip(shared, discount_counts([counts[text] for text in shared]).tolist(), strict=True)
    )
