"""The kernel's entry points."""

from meter.model.file import Arrays
from meter.model.trie import Trie
from meter.native.records import IntBuffer
from meter.scoring.raw_score import ScoreBuffer
from meter.scoring.scorer import Scorer


class EnsembleScorer:
    """Kernel class that scores with a model, and without its site words if one has matched.

        guesses = min(with site words, without site words)

    A site word can displace a lower-cost segmentation from a bounded search. The second scorer
    keeps it from raising a guess number. An instance is not thread-safe.

    Args:
        model: The model's arrays.
    """

    def __init__(self, model: Arrays) -> None:
        self.primary = Scorer(model)
        self.without_site_words = self.primary
        if model["site_words"].any():
            self.without_site_words = Scorer(model | {"site_words": Trie().table})

    def score_password(
        self, encoded: bytes, length: int, inputs_length: int, output: IntBuffer
    ) -> int:
        """Score a password and write the fields of its `RawScore`.

        Args:
            encoded: The password followed by the user inputs, as UTF-32-LE.
            length: Code points in the password.
            inputs_length: Code points in the user inputs.
            output: The destination buffer.

        Returns:
            The number of items written.
        """
        return self._compute_score(encoded, 0, length, inputs_length).write_score(output, 0)

    def score_batch(
        self, encoded: bytes, offsets: IntBuffer, count: int, max_pieces: int, output: IntBuffer
    ) -> int:
        """Score passwords and write one row for each.

        Args:
            encoded: The concatenated passwords, as UTF-32-LE.
            offsets: Each password's start, then the total length, in code points.
            count: Number of passwords.
            max_pieces: Number of pieces that a row holds.
            output: The destination buffer.

        Returns:
            The number of items written.
        """
        size = 0
        for i in range(count):
            result = self._compute_score(encoded, offsets[i], offsets[i + 1] - offsets[i], 0)
            size = result.write_row(output, size, max_pieces)
        return size

    def _compute_score(
        self, encoded: bytes, offset: int, length: int, inputs_length: int
    ) -> ScoreBuffer:
        result = self.primary.score_password(encoded, offset, length, inputs_length)
        if not self.primary.text.has_site_word:
            return result
        other = self.without_site_words.score_password(encoded, offset, length, inputs_length)
        return other if other.guesses < result.guesses else result
