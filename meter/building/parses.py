"""Segments passwords with a model, to provide the training data for its weights."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from meter.model import kinds
from meter.model.characters import fold_strings
from meter.model.file import Arrays
from meter.scoring.engine import Engine
from meter.scoring.raw_score import REWRITTEN
from pwdist.spectrum import Ints

_MAX_PIECES = 8
EXACT_MATCH_KINDS = (kinds.COMMON, kinds.WORD, kinds.NAME, kinds.FAMOUS, kinds.NUMBER)


@dataclass(frozen=True, repr=False)
class Parses:
    """Viterbi segmentations. Each array has one row per password.

    Attributes:
        passwords: The passwords.
        folded: Their folded forms.
        guesses: log10 of the guess number, times `MILLI`.
        total_costs: Cost under the mixture.
        component_costs: Cost under each component of the mixture, with the component's weight. If
            the model has an overlay, both are the site attacker's, and a component has no weight.
        starts: Start index of each piece.
        ends: End index of each piece.
        kinds: Kind number of each piece; 0 is padding.
    """

    passwords: Sequence[str] = field(repr=False)
    folded: list[str]
    guesses: Ints
    total_costs: Ints
    component_costs: Ints
    starts: Ints
    ends: Ints
    kinds: Ints

    def select_rows(self, mask: NDArray[np.bool_]) -> Parses:
        """Select some of the passwords.

        Args:
            mask: Which to keep.

        Returns:
            Their segmentations.
        """
        passwords, folded, *arrays = vars(self).values()
        return Parses(
            list(compress(passwords, mask)),
            list(compress(folded, mask)),
            *(array[mask] for array in arrays),
        )

    def get_lexicon_pieces(self) -> list[list[str]]:
        """Get the pieces that match a lexicon entry exactly.

        Returns:
            The folded pieces of each password.
        """
        pieces: list[list[str]] = [[] for _ in self.folded]
        matched = np.isin(self.kinds, EXACT_MATCH_KINDS)
        texts = self.extract_substrings(matched, self.starts, self.ends)
        for row, text in zip(matched.nonzero()[0].tolist(), texts, strict=True):
            pieces[row].append(text)
        return pieces

    def extract_substrings(self, mask: NDArray[np.bool_], starts: Ints, ends: Ints) -> list[str]:
        """Slice the folded passwords.

        Args:
            mask: Which spans to extract, indexed by [password, span].
            starts: Start indexes, in the shape of `mask`.
            ends: End indexes, in the shape of `mask`.

        Returns:
            The selected substrings, in row-major order.
        """
        spans = (column.tolist() for column in (mask.nonzero()[0], starts[mask], ends[mask]))
        return [self.folded[row][start:end] for row, start, end in zip(*spans, strict=True)]


def parse_passwords(arrays: Arrays, passwords: Sequence[str]) -> Parses:
    """Segment passwords with the native kernel.

    Args:
        arrays: The model's arrays.
        passwords: Normalized passwords.

    Returns:
        The segmentations. A deobfuscated password, or one of over eight pieces, has only padding.

    Raises:
        NativeLibraryError: If the native kernel cannot be loaded.
    """
    engine = Engine(arrays)
    engine.load_native_code()  # plain Python would take minutes
    return parse_with_engine(engine, arrays["characters"], passwords)


def parse_with_engine(engine: Engine, characters: Ints, passwords: Sequence[str]) -> Parses:
    """Segment passwords with an existing engine, whether or not it is native.

    Args:
        engine: The model's engine.
        characters: The model's "characters" array.
        passwords: Normalized passwords.

    Returns:
        The segmentations, as from `parse_passwords`.
    """
    rows = engine.score_batch(passwords, _MAX_PIECES)
    is_usable = (rows["piece_count"] <= _MAX_PIECES) & (rows["flags"] & REWRITTEN == 0)
    pieces = rows["pieces"]
    return Parses(
        passwords,
        fold_strings(passwords, characters),
        rows["guesses"].copy(),
        rows["cost"].copy(),
        np.column_stack([rows["listed_cost"], rows["lattice_cost"], rows["ngram_cost"]]),
        pieces["start"],
        pieces["end"],
        pieces["kind"] * is_usable[:, None],
    )
