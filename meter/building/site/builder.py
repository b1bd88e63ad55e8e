"""Builds a site's model: its head, its law, and an overlay on the default model."""

import math
import warnings
from collections import Counter
from dataclasses import asdict
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

import pwdist
from meter.building import curves
from meter.building.popular import compute_rank_probabilities
from meter.building.site.cracked_shares import measure_cracked_shares
from meter.building.site.tail import Sample, learn_tail
from meter.building.tallies import TalliedCorpus
from meter.building.tuning import load_tuning
from meter.limits import MAX_PASSWORD_LENGTH
from meter.model.characters import PackedStrings
from meter.model.costs import MILLI
from meter.model.file import Arrays
from meter.model.schema import MAX_STORED_PASSWORDS, cast_to_schema, decode_json, encode_json
from meter.model.trie import HEAD, Trie
from pwdist import Corpus, CorpusError, Distribution, FitError, PwdistWarning, SettingError
from pwdist.fitting.checks import require_total
from pwdist.fitting.duplication import Duplication, estimate_duplication

_MAX_SAMPLE_SIZE = 1_000_000  # distinct passwords that train the tail


class Head(NamedTuple):
    """The site's popular passwords, which the model stores verbatim.

    Attributes:
        passwords: The passwords in NFC, most popular first.
        ranks: Their guess numbers, from 1. Tied passwords have the same rank.
        probabilities: The estimated share of accounts that use each.
    """

    passwords: list[str]
    ranks: NDArray[np.int64]
    probabilities: NDArray[np.float64]


def build_site_model(
    default: Arrays,
    corpus: Corpus,
    law: str | Distribution | None,
    rng: np.random.Generator,
    total_accounts: int | None = None,
) -> Arrays:
    """Return the arrays of a site's model.

    Args:
        default: The default model's arrays, with any site words.
        corpus: The site's corpus. Duplicated rows raise the minimum account count, with a warning.
        law: A law's name, a fitted law, or None for the one that best predicts held-out accounts.
        rng: The source of the samples.
        total_accounts: The site's size, if `corpus` is a top-N list.

    Raises:
        CorpusError: The corpus is empty, or its numbers are not counts.
        FitError: The law can't be fitted, or a top-N list lacks `total_accounts`.
        SettingError: `corpus` is not a `Corpus`, or `total_accounts` is out of range.
    """
    if not isinstance(corpus, Corpus):
        raise SettingError(
            f"corpus must be a Corpus from pwdist.read_corpus, got {type(corpus).__name__}."
        )
    if not corpus.distinct:
        raise CorpusError("corpus is empty: a model needs at least one account.")
    duplication = estimate_duplication(corpus)
    duplication.warn(duplication.describe_min_count("the model"))
    if corpus.ranked and not corpus.public:
        message = (
            "A ranked list doesn't show which passwords are shared, so the model learns only its "
            "fragments. If the list is public, read it with --public to keep it whole."
        )
        warnings.warn(message, PwdistWarning, stacklevel=3)
    require_total(corpus.spectrum, total_accounts)
    accounts = total_accounts or corpus.accounts
    distribution = _resolve_distribution(corpus, law, accounts)
    arrays = dict(default)
    top_counts = _get_top_counts(corpus, duplication.min_account_count)
    info = decode_json(default["info"], dict) | {
        "law": distribution.law,
        "params": distribution.params,
        "accounts": 0 if corpus.ranked else accounts,
        "distinct": corpus.distinct,
        "duplication": asdict(duplication),
        "seen_log10": math.log10(corpus.distinct),
    }
    arrays["law"] = curves.tabulate_law(distribution.cdf, top_counts, accounts)
    if _describes_passwords(corpus):
        sample = _draw_sample(corpus, duplication, rng)
        head = (
            _build_ranked_head(corpus, distribution)
            if corpus.public
            else _build_head(sample, top_counts, distribution, accounts)
        )
        arrays = cast_to_schema(arrays | _build_overlay(arrays, head, sample, rng))
        info["popular"] = len(head.passwords)
        if measured := measure_cracked_shares(arrays, corpus, sample, accounts, rng):
            arrays["law"], info["seen_log10"] = measured
    return cast_to_schema(arrays | {"info": encode_json(info)})


def _describes_passwords(corpus: Corpus) -> bool:
    """Return whether `corpus` has text or tallies, and not counts alone."""
    has_tallies = isinstance(corpus, TalliedCorpus) and corpus.guess_counts.any()
    return corpus.passwords is not None or bool(has_tallies)


def _resolve_distribution(
    corpus: Corpus, law: str | Distribution | None, accounts: int
) -> Distribution:
    if isinstance(law, Distribution):
        return law
    default_law = load_tuning()["law"]
    if law is not None or not corpus.ranked:
        try:
            return pwdist.fit(corpus, law, total_accounts=accounts)
        except FitError as error:
            if law is not None or not _describes_passwords(corpus):
                raise
            message = f"{error} The model uses a typical site's law instead."
            warnings.warn(message, PwdistWarning, stacklevel=4)
    return Distribution(default_law["name"], default_law["params"], accounts)


def _draw_sample(corpus: Corpus, duplication: Duplication, rng: np.random.Generator) -> Sample:
    """Return the head and up to `_MAX_SAMPLE_SIZE` other passwords, in NFC, by count."""
    head_size = int(np.count_nonzero(corpus.counts >= duplication.min_account_count))
    rare_count = len(corpus.counts) - head_size
    sampled_rows = np.sort(rng.choice(rare_count, min(rare_count, _MAX_SAMPLE_SIZE), replace=False))
    rows = np.concatenate([np.arange(head_size), head_size + sampled_rows])
    counts: Counter[str] = Counter()
    passwords = () if corpus.passwords is None else corpus.passwords.take(rows)
    for password, count in zip(passwords, corpus.counts[rows].tolist(), strict=True):
        if 0 < len(normalized := normalize("NFC", password)) <= MAX_PASSWORD_LENGTH:
            counts[normalized] += count
    ordered = counts.most_common()
    ordered_counts = np.array([count for _, count in ordered], np.int64)
    tally = corpus.structure_counts if isinstance(corpus, TalliedCorpus) else None
    return Sample([text for text, _ in ordered], ordered_counts, duplication, tally)


def _build_head(
    sample: Sample, top_counts: NDArray[np.int64], distribution: Distribution, accounts: int
) -> Head:
    counts = sample.counts[sample.counts >= sample.duplication.min_account_count]
    ranks = 1 + np.searchsorted(-top_counts, -counts)  # minimum rank of a tie; digests count too
    probabilities = distribution.smoothed_counts(counts) / accounts
    return Head(sample.passwords[: len(counts)], ranks, probabilities)


def _build_ranked_head(corpus: Corpus, distribution: Distribution) -> Head:
    assert corpus.passwords is not None
    normalized = dict.fromkeys(normalize("NFC", password) for password in corpus.passwords)
    passwords = [password for password in normalized if 0 < len(password) <= MAX_PASSWORD_LENGTH]
    ranks = np.arange(1, len(passwords) + 1)
    return Head(passwords, ranks, compute_rank_probabilities(distribution.cdf, len(passwords)))


def _build_overlay(default: Arrays, head: Head, sample: Sample, rng: np.random.Generator) -> Arrays:
    probabilities = dict(zip(head.passwords, head.probabilities.tolist(), strict=True))
    overlay = learn_tail(default, probabilities, sample, rng)
    trie = Trie(overlay["site.trie"])
    log_ranks = np.floor(np.log10(head.ranks) * MILLI).astype(np.int64)
    trie.set_payloads(
        trie.insert_strings(HEAD, PackedStrings.from_strings(head.passwords)), log_ranks + 1
    )
    return overlay | {
        "site.trie": trie.compact_table(),
        "site.head_size": np.array([len(head.passwords)]),
        "site.popular": encode_json(head.passwords[:MAX_STORED_PASSWORDS]),
    }


def _get_top_counts(corpus: Corpus, min_count: int) -> NDArray[np.int64]:
    is_popular = (corpus.spectrum.frequencies >= min_count) & (not corpus.ranked)
    return np.repeat(
        corpus.spectrum.frequencies[is_popular], corpus.spectrum.multiplicities[is_popular]
    )
