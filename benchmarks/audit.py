"""`pwdist audit` and `pwdist blocklist`, on phpBB and on a synthetic RockYou-like corpus."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import pwdist
from benchmarks.harness import PWDIST_EXECUTABLE, Row, get_data_path, measure_min_usage
from meter import Meter
from meter.audit import Audit, PolicyAudit, audit
from meter.collect import Collector
from meter.collect.strengths import CLASS_COUNT, Strengths, classify_passwords, tally_structures
from pwdist.privacy import MIN_ACCOUNT_COUNT

_WRITE_BATCH_SIZE, _LOGINS_PER_FLUSH = 1_000_000, 4000
_SUBSAMPLES = {"phpbb": (10_000, 100_000), "myspace": (10_000, 40_000), "pwdb-top100k": (100_000,)}
_SEEDS = range(20, 25)


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Audit 30,000,000 synthetic accounts instead of 3,000,000.

    Yields:
        One row for each measurement.
    """
    phpbb = get_data_path("corpora/phpbb.txt")
    corpus = pwdist.read_corpus(phpbb)
    result = audit(corpus)
    for policy in result.baseline, *result.policies, *filter(None, [result.recommended]):
        yield Row(f"phpBB, {policy.name}: refused", 100 * policy.refused_share, "%")
        yield Row(f"phpBB, {policy.name}: lost online", 100 * policy.online_loss.share, "%")
        yield Row(f"phpBB, {policy.name}: lost offline", 100 * policy.offline_loss.share, "%")

    for name, sizes in _SUBSAMPLES.items():
        for accounts in sizes:
            yield from _compare_collection_audits(name, accounts)

    with tempfile.TemporaryDirectory() as directory:
        yield from _audit_replayed_logins(corpus, result, directory)
        output, site = Path(directory, "output"), Path(directory, "site.txt")
        yield from _measure_command("`pwdist audit` on phpBB", "audit", phpbb)
        yield from _measure_command(
            "`pwdist audit --report` on phpBB", "audit", phpbb, "--report", output
        )
        yield from _measure_command("`pwdist blocklist` on phpBB", "blocklist", phpbb, "-o", output)
        accounts = 30_000_000 if large else 3_000_000
        _write_synthetic_corpus(site, accounts, corpus)
        yield from _measure_command(
            f"`pwdist audit` on {accounts:,} accounts", "audit", site, repeat_count=1
        )


def _pair_policies(first: Audit, second: Audit) -> list[tuple[PolicyAudit, PolicyAudit]]:
    """Pair two audits' results, except those with a site model, which only one may advise."""
    first_policies, second_policies = (
        [policy for policy in result.policies + result.sweep if not policy.uses_site_model]
        for result in (first, second)
    )
    return list(zip(first_policies, second_policies, strict=True))


def _audit_replayed_logins(
    corpus: pwdist.Corpus, plaintext: Audit, directory: str
) -> Iterator[Row]:
    """Log every account in once, and audit the collection."""
    until = date.today() + timedelta(2)
    collector = Collector(f"sqlite:///{directory}/counts.db", key=b"k" * 32, until=until)
    logins = np.repeat(np.array(corpus.passwords[:], object), corpus.counts)
    for account, password in enumerate(np.random.default_rng(0).permutation(logins)):
        collector.observe(account, password)
        if account % _LOGINS_PER_FLUSH == 0:
            collector.flush()
    collector.flush()
    collected = audit(collector.corpus(), strengths=collector.strengths())
    collector.close()
    pairs = _pair_policies(plaintext, collected)
    gap = max(
        abs(reference.refused_share - candidate.refused_share) for reference, candidate in pairs
    )
    yield Row("phpBB as a collection: widest gap in a refused share", 100 * gap, "points")
    for attack in "online", "offline":
        loss = getattr(collected.policies[0], f"{attack}_loss")
        yield Row(f"phpBB as a collection, default: lost {attack}", 100 * loss.share, "%")


def _compare_collection_audits(name: str, accounts: int) -> Iterator[Row]:
    """Audit plaintext subsamples, and compare with the data that a collection would store."""
    site, pairs = pwdist.read_corpus(get_data_path(f"corpora/{name}.txt")), []
    for seed in _SEEDS:
        plaintext = site.subsample(accounts, rng=seed)
        classes = classify_passwords(plaintext.passwords, Meter.default()).repeat(plaintext.counts)
        structure_counts = tally_structures(plaintext.passwords)
        structure_counts[structure_counts < MIN_ACCOUNT_COUNT] = 0
        strengths = replace(
            Strengths.from_counts(np.bincount(classes, minlength=CLASS_COUNT)),
            structure_counts=tuple(structure_counts.tolist()),
        )
        popular = np.flatnonzero(plaintext.counts >= MIN_ACCOUNT_COUNT)
        collected_corpus = pwdist.Corpus(
            plaintext.spectrum, plaintext.passwords.take(popular), plaintext.counts[popular]
        )
        reference, candidate = (
            audit(plaintext, rng=seed),
            audit(collected_corpus, strengths=strengths, rng=seed),
        )
        pairs += _pair_policies(reference, candidate)
    label = f"{accounts:,} {name} accounts as a collection"
    strict_pairs = [
        pair for pair in pairs if pair[0].kind == "threshold" and pair[0].min_guesses >= 1e6
    ]
    online = [[policy.online_loss.share for policy in pair] for pair in strict_pairs]
    weights = [truth.online_loss.accounts for truth, _ in strict_pairs]
    truth, estimate = 100 * np.average(online, 0, weights)
    yield Row(f"{label}: lost online from 10^6 guesses up", estimate, "%", "plain", truth)
    for attack in "online", "offline":
        losses = [[getattr(policy, f"{attack}_loss") for policy in pair] for pair in pairs]
        covered = [
            estimated.low <= plaintext.share <= estimated.high for plaintext, estimated in losses
        ]
        yield Row(
            f"{label}: {attack} intervals that cover the plain loss", 100 * np.mean(covered), "%"
        )


def _measure_command(label: str, *arguments: object, repeat_count: int = 2) -> Iterator[Row]:
    usage = measure_min_usage(PWDIST_EXECUTABLE, *arguments, repeat_count=repeat_count)
    yield Row(label, usage.seconds, "s")
    yield Row(f"{label}: peak memory", usage.megabytes, "MB")


def _write_synthetic_corpus(path: Path, accounts: int, stems: pwdist.Corpus) -> None:
    """Assign RockYou's counts to `stems` and their numbered variants, one line per account."""
    spectrum = pwdist.read_corpus(get_data_path("spectra/rockyou.txt")).spectrum.subsample(
        accounts, rng=0
    )
    ranks = np.arange(spectrum.distinct).repeat(
        spectrum.frequencies.repeat(spectrum.multiplicities)
    )
    np.random.default_rng(0).shuffle(ranks)
    texts = [text for text in stems.passwords if text.isascii() and text.isalnum()]
    with path.open("w") as file:
        for start in range(0, accounts, _WRITE_BATCH_SIZE):
            numbers, rows = np.divmod(ranks[start : start + _WRITE_BATCH_SIZE], len(texts))
            pairs = zip(rows.tolist(), numbers.tolist(), strict=True)
            file.writelines(f"{texts[row]}{number or ''}\n" for row, number in pairs)
