"""EditPSM: matching, scoring compared with PyTorch, and training.

`python -m benchmarks.editpsm PROFILE` instead trains on half of phpBB, and prints the accuracy and
privacy figures of docs/models.md.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from threadpoolctl import threadpool_limits

import pwdist
from benchmarks.harness import Row, get_data_path, measure_min_seconds
from meter import Meter
from meter.building.editpsm.dictionary import choose_dictionary
from meter.building.editpsm.examples import EXAMPLE, pack_steps
from meter.building.editpsm.network import Pass2Edit
from meter.editpsm.inference import Network
from meter.editpsm.keys import expand_edit_script, to_keys
from meter.editpsm.profiles import PROFILES
from meter.editpsm.rating import Rater, serialize_dictionary
from meter.edits.matching import NO_MATCH, PopularIndex
from meter.edits.table import learn_edit_table
from meter.evaluation import privacy
from meter.evaluation.attackers import accuracy, attacker_samples
from meter.evaluation.metrics import auc
from meter.evaluation.scorers import score_with_meter, score_with_zxcvbn


def run_benchmarks(large: bool) -> Iterator[Row]:
    """Run the benchmarks of this module.

    Args:
        large: Add 100,000 popular passwords and a build from 100,000 accounts.

    Yields:
        One row for each measurement.
    """
    phpbb = pwdist.read_corpus(get_data_path("corpora/phpbb.txt"))
    myspace = pwdist.read_corpus(get_data_path("corpora/myspace.txt"))
    unseen = np.random.default_rng(0).permutation(np.array(myspace.passwords[:], object)).tolist()
    with threadpool_limits(1):
        yield from _measure_matching(phpbb, unseen, large)
        for name in PROFILES:
            yield from _measure_scoring(name, phpbb, unseen[:500])
    for accounts in (10_000, 100_000)[: 1 + large]:
        subsample = phpbb.subsample(accounts, rng=0)
        start = time.perf_counter()
        meter = Meter.build(subsample, editpsm="small")
        yield Row(
            f"build with EditPSM small, {accounts:,} accounts", time.perf_counter() - start, "s"
        )
    meter.compile()
    seconds_per_password = (
        measure_min_seconds(lambda: [meter.check(password) for password in unseen[:2000]]) / 2000
    )
    yield Row("check with EditPSM small", seconds_per_password * 1e6, "µs")
    seconds_per_password = measure_min_seconds(partial(meter.check_many, unseen[:2000])) / 2000
    yield Row("check_many with EditPSM small, a password", seconds_per_password * 1e6, "µs")


def _measure_matching(phpbb: pwdist.Corpus, unseen: list[str], large: bool) -> Iterator[Row]:
    for size in (10_000, 100_000)[: 1 + large]:
        index = PopularIndex(phpbb.passwords[:size])
        rate = len(unseen) / measure_min_seconds(partial(index.find_closest_batch, unseen))
        yield Row(
            f"match against {size:,} popular passwords", rate, "a second", higher_is_better=True
        )
    seconds = measure_min_seconds(
        partial(learn_edit_table, unseen[:20_000], phpbb.passwords[:10_000])
    )
    yield Row("learn the edit table from 20,000 passwords", seconds, "s")


def _measure_scoring(name: str, phpbb: pwdist.Corpus, unseen: list[str]) -> Iterator[Row]:
    """Time does not depend on the weights, so these are untrained."""
    reference = Pass2Edit(PROFILES[name]).eval()
    popular, weights = choose_dictionary(phpbb, None, PROFILES[name].popular)
    arrays = reference.export_weights() | serialize_dictionary(popular, weights)
    network, index = Network(arrays), PopularIndex(map(to_keys, popular))
    scripts = []
    for keys in filter(None, map(to_keys, unseen)):
        match_index, _ = index.closest(keys)
        if match_index != NO_MATCH and (
            steps := expand_edit_script(index.popular[match_index], keys)
        ):
            scripts.append((index.popular[match_index], steps))
    batches = [np.frombuffer(pack_steps(*script), EXAMPLE) for script in scripts]

    own_seconds = measure_min_seconds(
        lambda: [network.compute_script_log10(*script) for script in scripts]
    )
    # PyTorch gets its best case: all of a password's steps in one batch, packed beforehand, and
    # a precomputed output matrix.
    output = reference.output_weight().detach()
    reference.output_weight = lambda: output
    with torch.inference_mode():
        peer_seconds = measure_min_seconds(
            lambda: [reference(batch).sum().item() for batch in batches]
        )
    scale = 1000 / len(scripts)
    yield Row(
        f"EditPSM {name}: network, one core",
        own_seconds * scale,
        "ms",
        "PyTorch",
        peer_seconds * scale,
    )

    rater = Rater(arrays)
    total_seconds = measure_min_seconds(partial(rater.rate, unseen)) / len(unseen)
    yield Row(f"EditPSM {name}: match, script and network, one core", total_seconds * 1000, "ms")


@click.command()
@click.argument("profile", type=click.Choice(list(PROFILES)))
@click.option("--own-popular", is_flag=True, help="Use the half's head alone, as the paper does.")
@click.option("--planted", is_flag=True, help="Train again, with planted passwords.")
@click.option("--checkpoint", type=click.Path(path_type=Path))
def main(profile: str, own_popular: bool, planted: bool, checkpoint: Path | None) -> None:
    """Train PROFILE on half of phpBB, and print its accuracy and privacy figures."""
    phpbb = pwdist.read_corpus(get_data_path("corpora/phpbb.txt"))
    half, other = phpbb.split(0.5, rng=0)
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    meter = Meter.build(
        half, editpsm=profile, popular=half if own_popular else None, checkpoint=checkpoint
    )
    wall_seconds, cpu_seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
    print(f"Built in {wall_seconds:.0f} s, {cpu_seconds:.0f} s of CPU.")
    combination = meter.editpsm.combination
    print(
        f"Weight {combination.weight}, above {combination.min_similarity}, "
        f"prior {combination.prior_weight}."
    )

    myspace = pwdist.read_corpus(get_data_path("corpora/myspace.txt"))
    for site, test in [("phpBB", other), ("MySpace", myspace)]:
        for attacker, sample in attacker_samples(test).items():
            print(f"\n{site}, {attacker} attacker")
            peer_scores = score_with_zxcvbn(sample.passwords)
            for name, scores in (
                peer_scores | score_with_meter("site", meter, sample.passwords)
            ).items():
                rows = accuracy(sample, scores)
                figures = [*(row.weighted for row in rows), rows[-1].unweighted]
                print(f"| {name} |", *(f"{figure:.4f} |" for figure in figures))

    print("\nMembership, mixture:", privacy.membership(phpbb, lambda _: meter.without_editpsm()))
    print("Membership, combination:", privacy.membership(phpbb, lambda _: meter))
    print("Membership AUC, the network's own score:", _compute_membership_auc(meter, half, other))
    if planted:
        print(
            "Planted:", privacy.measure_canary_leak(phpbb, partial(Meter.build, editpsm=profile))[0]
        )


def _compute_membership_auc(
    meter: Meter, members: pwdist.Corpus, non_members: pwdist.Corpus
) -> float:
    """Return the membership-inference AUC of the network's score, on 10,000 singletons each."""
    rng = np.random.default_rng(0)
    scores = []
    for half, other in [(members, non_members), (non_members, members)]:
        singletons = set(half.passwords[np.count_nonzero(half.counts > 1) :]) - set(other.passwords)
        sampled = rng.choice(np.array(sorted(singletons), object), 10_000, replace=False)
        scores.append(meter.editpsm.rater.rate(sampled)["script_log10"])
    return auc(*scores)


if __name__ == "__main__":
    main()
