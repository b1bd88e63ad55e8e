"""Learns frequent substrings (chunks) of real passwords, after Xu et al.'s chunk-level models.

The lattice segments each password with the current lexicon. A frequent piece is a chunk, and so is
a frequent pair of adjacent pieces, such as `4ever`.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from meter.building.default.known import iter_batches
from meter.building.fragments import filter_by_min_count
from meter.building.lexicon import Source, normalize_weights
from meter.building.parses import EXACT_MATCH_KINDS, parse_passwords
from meter.model import kinds
from meter.model.file import Arrays
from meter.scoring.patterns.character_run_matcher import DIGITS, LETTERS, SYMBOLS
from meter.scoring.patterns.date_matcher import YEAR

# Kinds whose text is worth storing. A matcher already covers a repeat or a keyboard walk.
_LITERAL_KINDS = (*EXACT_MATCH_KINDS, LETTERS, DIGITS, SYMBOLS, YEAR)
_MIN_WORD_LENGTH, _MIN_PAIR_LENGTH = 3, 4


def learn_chunk_sources(arrays: Arrays, passwords: Sequence[str]) -> dict[str, Source]:
    """Segment passwords and count their pieces.

    Args:
        arrays: The model's arrays.
        passwords: Normalized passwords.

    Returns:
        The lexicon sources "chunks", "chunk_numbers" and "pairs".
    """
    pieces: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for batch in iter_batches(passwords):
        parses = parse_passwords(arrays, batch)
        is_literal = np.isin(parses.kinds, _LITERAL_KINDS)
        pieces.update(parses.extract_substrings(is_literal, parses.starts, parses.ends))
        is_literal_pair = is_literal[:, :-1] & is_literal[:, 1:]
        pairs.update(
            parses.extract_substrings(is_literal_pair, parses.starts[:, :-1], parses.ends[:, 1:])
        )
    words, numbers = build_word_and_number_sources(filter_by_min_count(pieces))
    joined = {
        text: n for text, n in filter_by_min_count(pairs).items() if len(text) >= _MIN_PAIR_LENGTH
    }
    return {
        "chunks": words,
        "chunk_numbers": numbers,
        "pairs": build_word_and_number_sources(joined)[0],
    }


def build_word_and_number_sources(counts: dict[str, float]) -> tuple[Source, Source]:
    """Partition counted strings into two lexicon sources.

    Args:
        counts: Weight of each folded string.

    Returns:
        The source of the non-numeric strings, and that of the numeric ones.
    """
    words = {t: n for t, n in counts.items() if len(t) >= _MIN_WORD_LENGTH and not t.isdigit()}
    numbers = {text: n for text, n in counts.items() if text.isdigit()}
    return Source(kinds.COMMON, normalize_weights(words), preserves_kinds=True), Source(
        kinds.NUMBER, normalize_weights(numbers)
    )
