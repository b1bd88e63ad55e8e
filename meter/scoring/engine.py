"""Runs the kernel on one model: as native code if that is loaded, otherwise as plain Python."""

import os
from array import array
from collections.abc import Sequence
from typing import Any, Self
from unicodedata import is_normalized, normalize

import numpy as np
from numpy.typing import NDArray

from meter.limits import MAX_PASSWORD_LENGTH
from meter.model.characters import compute_offsets, encode_utf32
from meter.model.file import Arrays
from meter.model.formats import load_default_arrays
from meter.model.shared import EMPTY_SHARED_TABLES, load_shared_tables
from meter.native.library import NativeLibrary, load_library
from meter.native.records import Records, as_pointer
from meter.scoring.ensemble_scorer import EnsembleScorer
from meter.scoring.password_checker import PasswordChecker
from meter.scoring.raw_score import RawScore, build_row_dtype
from meter.scoring.transliteration import append_transliterations
from meter.scoring.verdict import Criteria, build_criteria, read_raw_score

_CHUNK_SIZE = 1024  # passwords per thread pool task
_NO_CRITERIA = build_criteria(0, 0)


class _Worker:
    """The entry points of one `PasswordChecker`, and its output buffer."""

    def __init__(self, scorer: EnsembleScorer, code: NativeLibrary | None) -> None:
        checker = PasswordChecker(scorer)
        records = Records(checker)

        def bind(method: Any, is_long: bool = False) -> Any:
            return code.bind(method, is_long=is_long, records=records) if code else method

        self.check_password = bind(checker.check_password)
        self.apply_criteria = bind(checker.apply_criteria)
        self.compare_old_password = bind(checker.compare_old_password)
        self.has_emoji_sequence = bind(checker.plain_form.has_emoji_sequence)
        self.split_clusters = bind(checker.plain_form.split_clusters)
        self.score_batch = bind(scorer.score_batch, is_long=True)
        self.verdict, self._clusters = checker.verdict, checker.plain_form.encoded

    def encode_texts(self, password: str, inputs: str) -> tuple[bytes, int, int, int]:
        """Return the arguments of `PasswordChecker.check_password`, without the criteria."""
        if not inputs.isascii():
            inputs = append_transliterations(inputs)
        clusters = ""
        if not is_normalized("NFKC", password):
            size = self.split_clusters(encode_utf32(password), len(password))
            clusters = str(self._clusters[: 4 * size], "utf-32-le", "surrogatepass")
            clusters = normalize("NFKC", clusters)
        return encode_utf32(password + inputs + clusters), len(password), len(inputs), len(clusters)

    def has_plain_form(self, password: str) -> bool:
        """Return whether `check_password` would score more than `score_batch` does."""
        return not is_normalized("NFKC", password) or bool(
            self.has_emoji_sequence(encode_utf32(password), len(password))
        )


class Engine:
    """Scores passwords. Thread-safe and fork-safe: each call has its own worker, and takes no lock.

    Args:
        model: The model's arrays.
    """

    def __init__(self, model: Arrays) -> None:
        self._model = EMPTY_SHARED_TABLES | model
        self._code = NativeLibrary.loaded
        self._idle_workers: list[_Worker] = []

    @classmethod
    def create_with_default(cls, model: Arrays) -> Self:
        """Create the engine of a `Meter`, which adds the default model and the shared tables.

        Args:
            model: The model's arrays.

        Returns:
            The engine.
        """
        return cls(load_default_arrays() | load_shared_tables() | model)

    def load_native_code(self) -> None:
        """Switch to native code if the engine runs as plain Python.

        Raises:
            SettingError: If there is no object file for the current kernel source.
        """
        if self._code is None:
            self._code = load_library()
            self._idle_workers = []  # a busy worker returns to the old list, and is discarded

    def score_password(self, password: str, inputs: str) -> RawScore:
        """Score one password.

        Args:
            password: A normalized password within the length limit.
            inputs: The concatenated user inputs, each NUL-terminated.

        Returns:
            The score and the pieces.
        """
        return read_raw_score(self.check_password(password, inputs, _NO_CRITERIA))

    def check_password(
        self,
        password: str,
        inputs: str,
        criteria: Criteria,
        old_password: str = "",
        raw_score: RawScore | None = None,
    ) -> list[int]:
        """Score one password, and choose the reasons to refuse it.

        Args:
            password: A normalized password within the length limit.
            inputs: The concatenated user inputs, each NUL-terminated.
            criteria: The result of `build_criteria`.
            old_password: The old password in NFC, which `inputs` must include, or "".
            raw_score: A score to use instead of the kernel's.

        Returns:
            The verdict, in the layout of `meter.scoring.verdict`.
        """
        idle_workers = self._idle_workers
        worker = self._acquire_worker(idle_workers)
        if raw_score is not None:
            items = array("q", [*raw_score[:-1], *raw_score.pieces])
            worker.verdict.cast("B")[: items.itemsize * len(items)] = items.tobytes()
            size = worker.apply_criteria(len(items), len(password), criteria)
        elif (joined := password + inputs).isascii():  # a shortcut for `encode_texts`
            size = worker.check_password(
                encode_utf32(joined), len(password), len(inputs), 0, criteria
            )
        else:
            size = worker.check_password(*worker.encode_texts(password, inputs), criteria)
        if old_password:
            nfkc_pair = normalize("NFKC", password), normalize("NFKC", old_password)
            for new_form, old_form in dict.fromkeys([(password, old_password), nfkc_pair]):
                texts = new_form[:MAX_PASSWORD_LENGTH], old_form[:MAX_PASSWORD_LENGTH] + "\0"
                size = worker.compare_old_password(*worker.encode_texts(*texts), criteria)
        verdict = worker.verdict[:size].tolist()
        idle_workers.append(worker)
        return verdict

    def score_batch(self, passwords: Sequence[str], max_pieces: int = 0) -> NDArray[np.void]:
        """Score passwords without user inputs, on all CPUs.

        Args:
            passwords: Normalized passwords within the length limit.
            max_pieces: Number of pieces to keep per password.

        Returns:
            One row of `build_row_dtype(max_pieces)` per password.
        """
        rows = np.zeros(len(passwords), build_row_dtype(max_pieces))

        def score_chunk(start: int) -> None:
            idle_workers, chunk = self._idle_workers, passwords[start : start + _CHUNK_SIZE]
            worker = self._acquire_worker(idle_workers)
            joined, offsets = "".join(chunk), as_pointer(compute_offsets(chunk))
            output = as_pointer(rows[start : start + _CHUNK_SIZE].view(np.int64))
            worker.score_batch(encode_utf32(joined), offsets, len(chunk), max_pieces, output)
            plain_form_rows = [
                index
                for index, password in enumerate(() if joined.isascii() else chunk, start)
                if not password.isascii() and worker.has_plain_form(password)
            ]
            idle_workers.append(worker)
            for index in plain_form_rows:
                self.score_password(passwords[index], "").write_row(rows[index])

        starts = range(0, len(passwords), _CHUNK_SIZE)
        if len(starts) > 1:
            from concurrent.futures import ThreadPoolExecutor  # deferred for start-up time

            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(score_chunk, starts))
        elif starts:
            score_chunk(0)
        return rows

    def _acquire_worker(self, idle_workers: list[_Worker]) -> _Worker:
        try:
            return idle_workers.pop()
        except IndexError:
            return _Worker(EnsembleScorer(self._model), self._code)
