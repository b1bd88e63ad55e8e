"""Accuracy beside zxcvbn and ckl-psm, and label the scores leak."""

import json
import random
import string
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, product
from pathlib import Path

import numpy as np
from ckl_psm.ckl_pcfg import check_pwd
from zxcvbn import zxcvbn

from benchmarks.harness import Row, get_data_path
from meter import Meter
from meter.building.default import public_lists
from meter.building.default.builder import PublicData
from meter.building.default.calibration import IDENTITY, estimate_guesses, fit_calibration
from meter.building.tuning import load_tuning
from meter.evaluation import privacy
from meter.evaluation.attackers import RatedPasswords, accuracy, attacker_samples
from meter.evaluation.metrics import weighted_spearman
from meter.evaluation.tables import read_table
from meter.model.costs import MILLI
from meter.model.file import Arrays
from meter.scoring.engine import Engine
from meter.scoring.patterns.known_password_matcher import KNOWN_PASSWORD
from pwdist import read_corpus

_SETS = "rockyou-online", "000webhost-online", "rockyou-offline", "000webhost-offline"
_CALIBRATED_ON = "000webhost-offline"
_FIXTURES = Path(__file__).parents[1] / "tests/meter/fixtures"
_FOLD_COUNT = 5
_MAX_MEASURED_LOG10 = 15  # log10 of the guesses at which the real attacks stopped
_SAMPLE_SIZE = 100_000
_RANDOM_PASSWORD_COUNT = 2_000_000
_LOOK_ALIKES = str.maketrans("aeios", "@310$")
_STOCK_PHRASE_PARTS = (
    "My Our The Very Super Another",
    "Strong Secure Secret Complex New Temp Safe Admin Long Good",
    "Password Pass Passphrase Login",
)


def _measure_reference_sets(default_meter: Meter) -> Iterator[Row]:
    tables = {name: read_table(get_data_path(f"benchmark/{name}.tsv")) for name in _SETS}
    public = PublicData(held_out=[text for table in tables.values() for text in table.passwords])
    engine = Engine(_build_arrays(public, load_tuning()["calibration"]))
    for name, table in tables.items():
        reference, weights, peer_values = table.columns.values()
        passwords = table.passwords
        meters = {
            "held out": engine.score_batch(passwords)["guesses"] / MILLI,
            "as shipped": default_meter.check_many(passwords).guesses_log10,
            "ckl-psm": np.log10([float(check_pwd(text)["guess_number"]) for text in passwords]),
            "zxcvbn": np.log10(peer_values),
        }
        if name == _CALIBRATED_ON:
            meters["held out"] = _cross_validate_calibration(public, passwords, np.log10(reference))
        for meter, guesses in meters.items():
            yield Row(
                f"{name}, {meter}: weighted", weighted_spearman(reference, guesses, weights), ""
            )
            yield Row(f"{name}, {meter}: unweighted", weighted_spearman(reference, guesses), "")
            if name == _CALIBRATED_ON:
                yield from _measure_errors(f"{name}, {meter}", guesses, np.log10(reference))


def _build_arrays(public: PublicData, calibration: list[list[float]]) -> Arrays:
    tuning = load_tuning()
    tuning["calibration"] = calibration
    return public.build_model(tuning) | public.build_shared_tables(tuning)


def _cross_validate_calibration(
    public: PublicData, passwords: list[str], measured_log10: np.ndarray
) -> np.ndarray:
    """Score each password under a calibration that was fitted on the other folds."""
    estimates = estimate_guesses(_build_arrays(public, IDENTITY), passwords)
    texts, guesses = np.array(passwords, object), np.zeros(len(passwords))
    folds = np.random.default_rng(0).integers(_FOLD_COUNT, size=len(passwords))
    for is_test in folds == np.arange(_FOLD_COUNT)[:, None]:
        knots = fit_calibration(estimates[~is_test], measured_log10[~is_test])
        engine = Engine(_build_arrays(public, knots))
        guesses[is_test] = engine.score_batch([*texts[is_test]])["guesses"] / MILLI
    return guesses


def _measure_errors(label: str, guesses: np.ndarray, measured_log10: np.ndarray) -> Iterator[Row]:
    weak, strong = guesses[measured_log10 <= 8], guesses[measured_log10 >= 12]
    yield Row(f"{label}: weak passed", np.mean(weak >= 8), "")
    yield Row(f"{label}: strong refused", np.mean(strong < 8), "")
    at_equal_cost = np.mean(weak > np.quantile(strong, 0.05))
    yield Row(f"{label}: weak passed at 5% of strong refused", at_equal_cost, "")
    yield Row(
        f"{label}: median error",
        np.median(abs(np.minimum(guesses, _MAX_MEASURED_LOG10) - measured_log10)),
        "",
    )


def _load_labelled_lists() -> dict[str, list[str]]:
    pwdb = read_corpus(get_data_path("corpora/pwdb-top100k.txt")).passwords
    lists = defaultdict(list)
    lists["the known list"] = public_lists.load_known_passwords()
    lists["pwdb's top 100,000, of 8 characters or more"] = [p for p in pwdb if len(p) >= 8]
    rows = get_data_path("phrases.tsv").read_text("utf-8").splitlines()[1:]
    for index, row in enumerate(rows):
        kind, phrase = row.split("\t")
        lists[f"{kind}s"].append(phrase)
        if index % 2:
            lists[f"{kind}s that the tuning leaves out"].append(phrase)
    for name in "personal-sentences.txt", "more-personal-sentences.txt":
        lists[name] = (_FIXTURES / name).read_text("utf-8").splitlines()
    for row in (_FIXTURES / "sentences.tsv").read_text("utf-8").splitlines()[1:]:
        _, kind, sentence = row.split("\t")
        if len(sentence) >= 8:
            lists[f"{kind} sentences in other languages"].append(sentence)
    return lists


def _generate_random_lists(rng: random.Random) -> Iterator[tuple[str, list[str]]]:
    eff, _, _, *bip39 = public_lists.load_passphrase_lists()
    english = next(words for words in bip39 if words[0] == "abandon" and words[1] == "ability")
    spanish = next(words for words in bip39 if words[1] == "abdomen")
    for name, parts, count, separator in (
        ("four words from the EFF's list", eff, 4, " "),
        ("three words from the EFF's list", eff, 3, " "),
        ("four words from BIP 39's list", english, 4, " "),
        ("four words from BIP 39's Spanish list", spanish, 4, " "),
        ("ten random letters and digits", string.ascii_letters + string.digits, 10, ""),
        ("ten random printable characters", string.printable[:94], 10, ""),
    ):
        yield name, [separator.join(rng.choices(parts, k=count)) for _ in range(_SAMPLE_SIZE)]


def _generate_formulaic_lists(rng: random.Random) -> Iterator[tuple[str, list[str]]]:
    pwdb = read_corpus(get_data_path("corpora/pwdb-top100k.txt")).passwords
    words = [text.title() for text in pwdb if text.isalpha()][:200] * 10
    endings = [f"{rng.randint(1990, 2027)}{rng.choice('!@#$')}" for _ in words]
    characters = string.ascii_letters + string.digits
    yield (
        "a top-200 word, a year, a symbol and a character",
        [word + end + rng.choice(characters) for word, end in zip(words, endings, strict=True)],
    )
    yield (
        "a top-200 word in look-alikes, a year and a symbol",
        [word.translate(_LOOK_ALIKES) + end for word, end in zip(words, endings, strict=True)],
    )
    phrases = map("".join, product(*map(str.split, _STOCK_PHRASE_PARTS)))
    yield "stock phrases in look-alikes", [phrase.translate(_LOOK_ALIKES) for phrase in phrases]


def _measure_acceptance(default_meter: Meter) -> Iterator[Row]:
    rng = random.Random(0)
    lists = _load_labelled_lists()
    lists |= chain(_generate_random_lists(rng), _generate_formulaic_lists(rng))
    for name, passwords in lists.items():
        sample = rng.sample(passwords, min(len(passwords), 2000))
        peer_values = np.mean([len(p) >= 8 and _get_zxcvbn_score(p, []) >= 3 for p in sample])
        refused = np.count_nonzero(~default_meter.check_many(passwords).acceptable)
        label = f"accepted, of {name} ({refused:,} of {len(passwords):,} refused)"
        yield Row(label, 1 - refused / len(passwords), "", "zxcvbn", peer_values)

    # Each final digit is one more look in the filter, so these are the likeliest false matches.
    matches, letters = 0, np.random.default_rng(0)
    for _ in range(_RANDOM_PASSWORD_COUNT // _SAMPLE_SIZE):
        rows = letters.integers(ord("a"), ord("z") + 1, (_SAMPLE_SIZE, 12), np.uint8).view("S12")
        passwords = [f"{row.decode()}2031" for row in rows.ravel()]
        matches += np.count_nonzero(
            default_meter._engine.score_batch(passwords)["bound_kind"] == KNOWN_PASSWORD
        )
    yield Row(
        "false matches in the known list, a million", matches / _RANDOM_PASSWORD_COUNT * 1e6, ""
    )


def _measure_hard_cases(default_meter: Meter) -> Iterator[Row]:
    def is_satisfied(case: dict, score) -> bool:
        actual = score(case["password"], case["user_inputs"])
        if "acceptable" in case:
            return case["acceptable"] == (actual >= 3 and len(case["password"]) >= 8)
        return case["min_score"] <= actual <= case["max_score"]

    for name in "cases", "verdicts", "variant-verdicts":
        cases = [*map(json.loads, (_FIXTURES / f"{name}.jsonl").read_text("utf-8").splitlines())]
        own_values, peer_values = (
            sum(is_satisfied(case, score) for case in cases)
            for score in (lambda *given: default_meter.check(*given).score, _get_zxcvbn_score)
        )
        yield Row(f"of {len(cases)} made-up {name}, holding", own_values, "", "zxcvbn", peer_values)


def _get_zxcvbn_score(password: str, inputs: list[str]) -> int:
    return zxcvbn(password[:72] or " ", inputs)["score"]


def _compute_spearman(sample: RatedPasswords, strengths) -> float:
    return accuracy(sample, strengths)[-1].weighted


def _measure_sites(default_meter: Meter) -> Iterator[Row]:
    for site in ("phpbb", "myspace"):
        corpus = read_corpus(get_data_path(f"corpora/{site}.txt"))
        figures = []
        for seed in range(_FOLD_COUNT):
            training, testing = corpus.split(0.5, rng=seed)
            sample = attacker_samples(testing, rng=seed)["knowledgeable"]
            passwords = [password[:72] for password in sample.passwords]
            counts = dict(zip(training.passwords, training.counts, strict=True))
            meters = (
                Meter.build(training),
                Meter.build(training.subsample(1000, rng=seed)),
                default_meter,
            )
            strengths = [
                *(meter.check_many(passwords).guesses_log10 for meter in meters),
                [-counts.get(password, 0) for password in sample.passwords],
                [float(zxcvbn(password or " ")["guesses_log10"]) for password in passwords],
            ]
            figures.append([_compute_spearman(sample, strength) for strength in strengths])
        half, small_site, default_model, raw, peer_values = np.mean(figures, axis=0)
        yield Row(f"{site}, built on half", half, "", "raw counts, no privacy", raw)
        yield Row(f"{site}, built on half, the worst split", np.min(figures, axis=0)[0], "")
        yield Row(f"{site}, built on 1,000 accounts", small_site, "")
        yield Row(f"{site}, default model", default_model, "", "zxcvbn", peer_values)
        yield Row(f"{site}, membership AUC", privacy.membership(corpus).auc, "")
        # More passwords at one count would be detected as duplicated rows.
        leak = privacy.measure_canary_leak(corpus, count=min(500, corpus.distinct // 200))[0]
        yield Row(f"{site}, planted passwords, AUC", leak.auc, "")
        yield Row(
            f"{site}, planted passwords found at 1% false alarms", leak.true_positive_rate, ""
        )


def run_benchmarks(large: bool) -> Iterator[Row]:
    default_meter = Meter.default()
    yield from _measure_reference_sets(default_meter)
    yield from _measure_acceptance(default_meter)
    yield from _measure_hard_cases(default_meter)
    yield from _measure_sites(default_meter)
