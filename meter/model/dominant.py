"""A site's dominant passwords: its most frequent unlisted ones, for edit-distance matching."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from meter.model.characters import PackedStrings, fold_strings
from meter.model.file import Arrays
from meter.model.schema import MAX_DOMINANT_COUNT
from meter.model.trie import LISTED, Trie

_MIN_LENGTH, _MAX_LENGTH = 7, 64


def build_dominant_array(head: Sequence[str], arrays: Arrays) -> NDArray[np.int32]:
    """Build the model's "site.dominant" array.

    Args:
        head: The site's popular passwords, most frequent first.
        arrays: The model's arrays.

    Returns:
        The code points of up to `MAX_DOMINANT_COUNT` folded, NUL-terminated passwords.
    """
    editable = [
        text for text in head if _MIN_LENGTH <= len(text) <= _MAX_LENGTH and "\0" not in text
    ]
    folded = list(dict.fromkeys(fold_strings(editable, arrays["characters"])))
    listed = Trie(arrays["trie"]).find_payloads(LISTED, PackedStrings.from_strings(folded))
    unlisted = [
        text + "\0" for text, is_listed in zip(folded, listed, strict=True) if not is_listed
    ]
    return PackedStrings.from_strings(unlisted[:MAX_DOMINANT_COUNT]).symbols.astype(np.int32)
