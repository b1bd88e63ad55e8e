"""A random split of a corpus's accounts into a training half and a test half."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from meter.audit.rare_classes import estimate_rare_classes
from meter.blocklist import Blocklist
from meter.building.tallies import TalliedCorpus
from meter.collect.strengths import (
    GUESSES_LOG10_EDGES,
    Strengths,
    classify_passwords,
    compute_class_indices,
    tally_structures,
)
from meter.core import Meter
from meter.limits import MAX_PASSWORD_LENGTH
from meter.policy.breaches.file import Breaches
from meter.policy.policy import Policy
from pwdist.corpus import Corpus, PackedPasswords, join_spectra
from pwdist.errors import CorpusError
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.spectrum import Floats, Ints, Spectrum

type RowMask = NDArray[np.bool_]

MAX_SCORED_PASSWORDS = 1_000_000


@dataclass(frozen=True)
class Verdicts:
    """A meter's results under one policy, for each row of an `AccountSplit`.

    Attributes:
        guesses_log10: The log10 guess numbers.
        acceptable: A mask of the accepted rows.
        broken_rules: For each rule, a mask of the rows that violate it.
    """

    guesses_log10: Floats
    acceptable: RowMask
    broken_rules: dict[str, RowMask]

    def with_refusals(self, rule: str, rows: RowMask) -> Verdicts:
        """Return a copy in which the masked `rows` are refused for violating `rule`."""
        broken_rules = self.broken_rules | {rule: rows | self.broken_rules.get(rule, False)}
        return Verdicts(self.guesses_log10, self.acceptable & ~rows, broken_rules)


@dataclass(frozen=True, repr=False)
class AccountSplit:
    """Training and test counts, with one row for each password.

    Rows with text come first. The rest represent a collection's rare passwords, of which only the
    class is known.

    Attributes:
        texts: The passwords of the first rows.
        class_guesses_log10: The log10 guess numbers of the remaining rows.
        lengths: Each row's length in NFC.
        training_counts: Each row's number of accounts in the training half.
        test_counts: Each row's number of accounts in the test half.
        weights: The number of distinct passwords that each row represents.
        training: The training half as a corpus.
        accounts_per_draw: Accounts divided by the effective sample size; above 1 if rows are
            sampled.
        alternative_weights: Other plausible `weights`, since a collection does not record which
            classes its repeated rare passwords belong to.
    """

    texts: list[str]
    class_guesses_log10: Floats
    lengths: Ints
    training_counts: Ints
    test_counts: Ints
    weights: Floats
    training: Corpus
    accounts_per_draw: float = 1
    alternative_weights: Sequence[Floats] = ()

    @property
    def counts(self) -> Ints:
        """Each row's number of accounts in both halves."""
        return self.training_counts + self.test_counts

    @property
    def scenarios(self) -> list[AccountSplit]:
        """This split, followed by one for each of `alternative_weights`."""
        return [self, *(replace(self, weights=weights) for weights in self.alternative_weights)]

    def evaluate_passwords(self, meter: Meter) -> Verdicts:
        """Check every row against a meter's policy.

        Args:
            meter: The meter, with the policy to apply.

        Returns:
            The verdicts. A password below `min_length` is refused unscored, with guess number 1.
        """
        policy, text_count = meter.policy, len(self.texts)
        is_long_enough = self.lengths >= policy.min_length
        scored_rows = np.flatnonzero(is_long_enough[:text_count])
        results = meter.check_many(list(compress(self.texts, is_long_enough)))

        def expand_to_all_rows(values: RowMask) -> RowMask:
            rows = np.zeros_like(is_long_enough)
            rows[scored_rows] = values
            return rows

        guesses_log10 = np.append(np.zeros(text_count), self.class_guesses_log10)
        guesses_log10[scored_rows] = results.guesses_log10
        acceptable = is_long_enough & (guesses_log10 >= math.log10(policy.min_guesses))
        acceptable[scored_rows] = results.acceptable
        broken_rules = {
            rule: expand_to_all_rows(rows) for rule, rows in sorted(results.broken_rules.items())
        }
        is_too_long = self.lengths > (policy.max_length or MAX_PASSWORD_LENGTH)
        return Verdicts(guesses_log10, acceptable, broken_rules).with_refusals(
            "too_long", is_too_long
        )

    def compute_spectrum(self, counts: Ints) -> Spectrum:
        """Return the weighted frequency spectrum of `counts`, which has one count per row."""
        frequencies, indices = np.unique(counts, return_inverse=True)
        return Spectrum(frequencies, np.bincount(indices, self.weights).round())

    def apply_thresholds(self, verdicts: Verdicts, policy: Policy) -> Verdicts:
        """Apply stricter thresholds to existing verdicts, without scoring again.

        Args:
            verdicts: The verdicts of a policy whose thresholds are no higher.
            policy: Only its `min_length` and `min_guesses` are used.

        Returns:
            The updated verdicts.
        """
        is_strong_enough = verdicts.guesses_log10 >= math.log10(policy.min_guesses)
        is_long_enough = self.lengths >= policy.min_length
        return replace(verdicts, acceptable=verdicts.acceptable & is_strong_enough & is_long_enough)

    def find_listed(self, blocklist: Blocklist | set[str]) -> RowMask:
        """Return a mask of the rows whose text is in `blocklist`."""
        rows = np.zeros(len(self.lengths), bool)
        rows[: len(self.texts)] = [text in blocklist for text in self.texts]
        return rows

    def find_breached(self, breaches: Breaches | None, min_count: int) -> RowMask:
        """Look each password up in a breach file.

        Args:
            breaches: The breach file. With None, no row matches.
            min_count: The policy's `min_breach_count`.

        Returns:
            A mask of the rows that the threshold refuses.
        """
        if breaches is None:
            return self.find_listed(set())
        return self.find_listed({text for text in self.texts if breaches.find(text, min_count)})


def split_accounts(
    corpus: Corpus, strengths: Strengths | None, rng: np.random.Generator
) -> AccountSplit:
    """Assign each account to the training or the test half with probability 1/2.

    Args:
        corpus: A corpus with counts.
        strengths: A collection's histogram, which replaces the text of its rare passwords.
        rng: The source of randomness.

    Returns:
        The split. Above `MAX_SCORED_PASSWORDS` distinct passwords, its rows are a weighted sample.

    Raises:
        CorpusError: `corpus` is a ranked list, or lacks passwords that `strengths` does not cover.
    """
    if corpus.ranked:
        raise CorpusError("An audit needs counts, but corpus is a ranked list.")
    passwords = corpus.passwords or PackedPasswords.pack([])
    if strengths is None and len(passwords) < corpus.distinct:
        raise CorpusError(
            "An audit needs every password's text, or for a collection the file from "
            "`pwdist collect --strengths`. For counts alone there is `pwdist advise`."
        )
    training_counts = rng.binomial(corpus.counts, 0.5)
    # In a large corpus, rare passwords are sampled and weighted by inverse probability.
    accounts_per_draw = (
        corpus.accounts / MAX_SCORED_PASSWORDS if len(passwords) > MAX_SCORED_PASSWORDS else 1
    )
    rows = np.flatnonzero(accounts_per_draw * rng.random(len(passwords)) < corpus.counts)
    texts = list(passwords.take(rows))
    lengths = np.array([len(normalize("NFC", text)) for text in texts], np.int64)
    split = AccountSplit(
        texts=[text[:MAX_PASSWORD_LENGTH] for text in texts],
        class_guesses_log10=np.zeros(0),
        lengths=lengths,
        training_counts=training_counts[rows],
        test_counts=corpus.counts[rows] - training_counts[rows],
        weights=np.maximum(accounts_per_draw / corpus.counts[rows], 1),
        training=Corpus.from_table(passwords, training_counts),
        accounts_per_draw=accounts_per_draw,
    )
    if strengths is None:
        return split
    split = _add_rare_classes(split, corpus, strengths)
    return replace(split, training=_attach_training_tallies(split, strengths))


def _add_rare_classes(split: AccountSplit, corpus: Corpus, strengths: Strengths) -> AccountSplit:
    """Add a row for each combination of a strength class and a split of a rare count."""
    classes = estimate_rare_classes(corpus, strengths)
    splits = [
        (training_counts, count - training_counts)
        for count in range(1, MIN_ACCOUNT_COUNT)
        for training_counts in range(count + 1)
    ]
    training_counts, test_counts = np.array(splits).T
    probabilities = np.array(
        [math.comb(training + test, training) / 2 ** (training + test) for training, test in splits]
    )
    passwords = (
        classes.passwords[:, training_counts + test_counts - 1] * probabilities[:, np.newaxis]
    )
    weights, *alternative_weights = (np.append(split.weights, scenario) for scenario in passwords)
    return replace(
        split,
        class_guesses_log10=np.tile(classes.guesses_log10, len(splits)),
        lengths=np.append(split.lengths, np.tile(classes.lengths, len(splits))),
        training_counts=np.append(
            split.training_counts, training_counts.repeat(len(classes.lengths))
        ),
        test_counts=np.append(split.test_counts, test_counts.repeat(len(classes.lengths))),
        weights=weights,
        alternative_weights=alternative_weights,
        training=_drop_rare_texts(
            split.training, Spectrum(training_counts, passwords[0].sum(1).round())
        ),
        accounts_per_draw=max(split.accounts_per_draw, corpus.accounts / strengths.accounts),
    )


def _attach_training_tallies(split: AccountSplit, strengths: Strengths) -> TalliedCorpus:
    """Return the training half with the tallies that a collection of it would have.

    A site model is tested on the rows with text, so each is tallied only if it has a training
    account. The rare passwords cannot be told apart, and their tally is scaled.
    """
    text_count, is_trained = len(split.texts), split.training_counts > 0
    structure_counts = np.array(strengths.structure_counts)
    if structure_counts.any():
        rare_weights = split.weights[text_count:]
        trained_share = rare_weights[is_trained[text_count:]].sum() / max(rare_weights.sum(), 1)
        rare_counts = np.maximum(structure_counts - tally_structures(split.texts), 0)
        structure_counts = (trained_share * rare_counts).round().astype(np.int64)
        structure_counts += tally_structures(list(compress(split.texts, is_trained)))
    classes = np.append(
        classify_passwords(split.texts, Meter.default()),
        compute_class_indices(split.lengths[text_count:], split.class_guesses_log10),
    )
    decade_count = len(GUESSES_LOG10_EDGES)
    guess_counts = np.bincount(
        classes % decade_count, split.training_counts * split.weights, decade_count
    )
    return TalliedCorpus.from_corpus(
        split.training, structure_counts, guess_counts.round().astype(np.int64)
    )


def _drop_rare_texts(popular: Corpus, rare: Spectrum) -> Corpus:
    """Keep only the texts that a collection of the training half would store.

    Any other text would leak that the password is popular in the test half.
    """
    assert popular.passwords is not None
    popular_rows = np.flatnonzero(popular.counts >= MIN_ACCOUNT_COUNT)
    spectrum = join_spectra([popular.spectrum, rare])
    return Corpus(spectrum, popular.passwords.take(popular_rows), popular.counts[popular_rows])
