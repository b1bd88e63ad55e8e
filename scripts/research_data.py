"""Splits the research data, so that no parameter is fitted on what a model has learned from."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

import pwdist
from meter.building.default import public_lists
from meter.evaluation.tables import read_table
from meter.model.characters import encode_utf32
from meter.model.file import Arrays
from meter.model.formats import load_default_arrays
from meter.model.shared import EMPTY_SHARED_TABLES, MASK_ATTACKER
from meter.scoring.attackers import Attackers
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.password_buffer import PasswordBuffer

_VALIDATION_FOLDS = 10
_SITE_SAMPLE_SIZE, _KNOWN_SAMPLE_SIZE, _ATTACKER_SAMPLE_SIZE = 36_000, 18_000, 6000
_MAX_LENGTH = 40
_SITE_FILES = "phpbb.txt", "myspace.txt"


class TuningSamples(NamedTuple):
    """The passwords that the parameters are fitted on.

    Attributes:
        accounts: Account counts in a sample of two sites and of long leaked passwords.
        by_attacker: For each row of "attacker_curves", leaked passwords among its candidates.
        shares: For each row, the share of those sites' accounts among its candidates.
    """

    accounts: dict[str, int]
    by_attacker: list[list[str]]
    shares: list[float]

    def list_passwords(self) -> list[str]:
        """Return every sampled password."""
        return [*self.accounts, *(password for sample in self.by_attacker for password in sample)]


class AttackerProbe:
    """Runs the kernel's `Attackers` as plain Python, to tell whose candidate a password is.

    Args:
        arrays: A model's arrays.
    """

    def __init__(self, arrays: Arrays) -> None:
        self._text = PasswordBuffer(arrays)
        self._attackers = Attackers(EMPTY_SHARED_TABLES | arrays, self._text)

    def get_mask_cost(self, password: str) -> int:
        """Return the password's cost under the mask attacker's model, or `INFINITE_COST`."""
        self._text.load_password(encode_utf32(password), 0, len(password))
        return self._attackers.compute_mask_cost()

    def find_attackers(self, password: str) -> list[bool]:
        """Return whether each row of "attacker_curves" applies to the password."""
        fits_mask = self.get_mask_cost(password) < INFINITE_COST
        self._attackers.count_rules()
        return [*(rule < self._attackers.rule_count for rule in range(MASK_ATTACKER)), fits_mask]


def is_validation_password(password: str) -> bool:
    """Assign a tenth of all passwords, whatever their case, to tuning rather than to training.

    Args:
        password: A leaked password.

    Returns:
        Whether the character network must not be trained on it.
    """
    return crc32(password.lower().encode()) % _VALIDATION_FOLDS == 0


def load_test_passwords(data_directory: Path) -> list[str]:
    """Read the benchmark sets' passwords, which nothing may learn from.

    Args:
        data_directory: The directory of the research data.

    Returns:
        The passwords of all four sets.
    """
    paths = sorted(data_directory.glob("benchmark/*.tsv"))
    return [password for path in paths for password in read_table(path).passwords]


def load_tuning_phrases(data_directory: Path) -> list[str]:
    """Read every second published phrase. The accuracy benchmark reports on the others.

    Args:
        data_directory: The directory of the research data.

    Returns:
        Titles, teams, idioms and proverbs.
    """
    rows = (data_directory / "phrases.tsv").read_text("utf-8").splitlines()[1:]
    return [row.partition("\t")[2] for row in rows[::2]]


def load_ranked_passwords(data_directory: Path) -> list[str]:
    """Read the ranked million, which has the short passwords that the known ones lack.

    Args:
        data_directory: The directory of the research data.

    Returns:
        The passwords.
    """
    return (data_directory / "corpora" / "ranked-million.txt").read_text("utf-8").splitlines()


def _count_accounts(corpora: list[pwdist.Corpus]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for corpus in corpora:
        rows = zip(corpus.passwords, corpus.counts.tolist(), strict=True)
        counts.update({text: count for text, count in rows if 0 < len(text) <= _MAX_LENGTH})
    return counts


def draw_samples(data_directory: Path) -> TuningSamples:
    """Sample the passwords to tune on, with a fixed seed.

    Args:
        data_directory: The directory of the research data.

    Returns:
        The samples. The character network has seen none of their leaked passwords.
    """
    rng = np.random.default_rng(0)
    known, ranked = (
        np.array([*filter(is_validation_password, passwords)], object)
        for passwords in (
            public_lists.load_known_passwords(),
            load_ranked_passwords(data_directory),
        )
    )
    sites = [pwdist.read_corpus(data_directory / "corpora" / name) for name in _SITE_FILES]
    probe = AttackerProbe(load_default_arrays())
    site_counts = _count_accounts(sites)
    shares = np.average([*map(probe.find_attackers, site_counts)], 0, [*site_counts.values()])
    counts = _count_accounts([site.subsample(_SITE_SAMPLE_SIZE, rng=rng) for site in sites])
    counts.update(rng.choice(known, _KNOWN_SAMPLE_SIZE))
    leaked = rng.permutation(np.append(known, ranked))
    masks = np.array([*map(probe.find_attackers, leaked)]).T
    by_attacker = [leaked[mask][:_ATTACKER_SAMPLE_SIZE].tolist() for mask in masks]
    return TuningSamples(dict(counts), by_attacker, shares.tolist())
