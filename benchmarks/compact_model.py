"""The compact model's size and accuracy, beside the default model and zxcvbn-ts.

It needs Node.js, and `npm install` in tests/server/browser/apps.
"""

import json
import random
import string
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, get_data_path, measure_min_seconds
from meter import Meter
from meter.browser.compact_model import load_packed_model, unpack_model
from meter.building.default import public_lists
from meter.building.default.builder import PublicData
from meter.building.default.compact.builder import CompactModelBuilder, load_selection
from meter.building.default.compact.packing import measure_gzipped_size
from meter.building.tuning import load_tuning
from meter.evaluation.metrics import weighted_spearman
from meter.evaluation.tables import read_table
from meter.limits import MAX_PASSWORD_LENGTH
from pwdist import read_corpus

_TESTS = Path(__file__).parents[1] / "tests"
_FIXTURES = _TESTS / "meter/fixtures"
_SETS = "rockyou-online", "000webhost-online", "rockyou-offline", "000webhost-offline"
_SAMPLE_SIZE = 30_000
_PEER = "zxcvbn-ts"
_PEER_SCRIPT = """
import { json } from "node:stream/consumers";
import { ZxcvbnFactory } from "@zxcvbn-ts/core";
import * as common from "@zxcvbn-ts/language-common";
import * as english from "@zxcvbn-ts/language-en";

const zxcvbn = new ZxcvbnFactory({
  graphs: common.adjacencyGraphs,
  dictionary: { ...common.dictionary, ...english.dictionary },
  translations: english.translations,
});
const results = (await json(process.stdin)).map((given) => zxcvbn.check(...given));
console.log(JSON.stringify(results.map((result) => [result.guessesLog10, result.score])));
"""


def _run_peer(arguments: list[tuple[str, list[str]]]) -> np.ndarray:
    """Return zxcvbn-ts's log10 guess numbers and scores for (password, user inputs) pairs."""
    output = subprocess.check_output(
        ["node", "--input-type=module", "--eval", _PEER_SCRIPT],
        input=json.dumps(arguments).encode(),
        cwd=_TESTS / "server/browser/apps",
    )
    return np.array(json.loads(output)).T


def _measure_held_out_accuracy() -> Iterator[Row]:
    tables = {name: read_table(get_data_path(f"benchmark/{name}.tsv")) for name in _SETS}
    public = PublicData(held_out=[text for table in tables.values() for text in table.passwords])
    default = public.build_model(load_tuning()) | public.build_shared_tables(load_tuning())
    compact = unpack_model(CompactModelBuilder(default).pack_model(load_selection()))
    for name, table in tables.items():
        measured, weights, _ = table.columns.values()
        peer = _run_peer([(password, []) for password in table.passwords])[0]
        for label, model in ("compact", compact), ("default", default):
            own = Meter(model).check_many(table.passwords).guesses_log10
            spearman = [weighted_spearman(measured, guesses, weights) for guesses in (own, peer)]
            yield Row(f"{name}, {label}, held out: weighted", spearman[0], "", _PEER, spearman[1])
            if name == "000webhost-offline":
                is_weak, is_strong = measured <= 1e8, measured >= 1e12
                own_share, peer_share = (
                    100 * np.mean(guesses[is_weak] > np.quantile(guesses[is_strong], 0.05))
                    for guesses in (own, peer)
                )
                label = f"{name}, {label}, held out: weak passed at 5% of strong refused"
                yield Row(label, own_share, "%", _PEER, peer_share)


def _load_real_lists() -> Iterator[tuple[str, list[str]]]:
    for name in "phpbb", "myspace", "pwdb-top100k":
        yield name, [*read_corpus(get_data_path(f"corpora/{name}.txt")).passwords]
    for name in _SETS:
        yield name, [*read_table(get_data_path(f"benchmark/{name}.tsv")).passwords]
    for name, path in (
        ("published phrases", get_data_path("phrases.tsv")),
        ("sentences in other languages", _FIXTURES / "sentences.tsv"),
    ):
        yield name, [row.split("\t")[-1] for row in path.read_text("utf-8").splitlines()[1:]]
    texts = [path.read_text("utf-8") for path in sorted(_FIXTURES.glob("*personal-sentences.txt"))]
    yield "personal sentences", "".join(texts).splitlines()


def _generate_lists(rng: random.Random) -> Iterator[tuple[str, list[str]]]:
    """Yield random passwords near the policy's threshold, where the two models can disagree."""
    eff = public_lists.load_passphrase_lists()[0]
    languages = public_lists.load_language_words()
    for name, parts, count, separator in (
        ("three words from the EFF's list", eff, 3, " "),
        ("four words from the EFF's list", eff, 4, " "),
        *(
            (f"three of the 2,000 commonest words, {code}", languages[code][:2000], 3, "")
            for code in ("en", "de", "ru", "ar")
        ),
        ("eight random lowercase letters", string.ascii_lowercase, 8, ""),
        ("eight random letters and digits", string.ascii_letters + string.digits, 8, ""),
        ("ten random printable characters", string.printable[:94], 10, ""),
        ("ten random digits", string.digits, 10, ""),
        ("eight random Cyrillic letters", [*map(chr, range(0x430, 0x450))], 8, ""),
        ("eight random hiragana", [*map(chr, range(0x3041, 0x3094))], 8, ""),
    ):
        yield name, [separator.join(rng.choices(parts, k=count)) for _ in range(_SAMPLE_SIZE)]


def _measure_agreement(compact: Meter, default: Meter) -> Iterator[Row]:
    """Compare verdicts on the distinct passwords that meet the length limits."""
    min_length = default.policy.min_length
    for name, passwords in *_load_real_lists(), *_generate_lists(random.Random(0)):
        passwords = [text for text in passwords if min_length <= len(text) <= MAX_PASSWORD_LENGTH]
        is_accepted = default.check_many(passwords).acceptable
        is_locally_refused = ~compact.check_many(passwords).acceptable
        for label, rows in ("refused only locally", is_accepted), ("refusals shared", ~is_accepted):
            if rows.any():
                count, total = is_locally_refused[rows].sum(), rows.sum()
                yield Row(f"{name}: {label} ({count:,} of {total:,})", 100 * count / total, "%")


def _is_satisfied(case: dict, score: int) -> bool:
    if "acceptable" in case:
        return case["acceptable"] == (score >= 3 and len(case["password"]) >= 8)
    return case["min_score"] <= score <= case["max_score"]


def _measure_hard_cases(compact: Meter) -> Iterator[Row]:
    for path in sorted(_FIXTURES.glob("*.jsonl")):
        cases = [*map(json.loads, path.read_text("utf-8").splitlines())]
        arguments = [(case["password"], case["user_inputs"]) for case in cases]
        own_count, peer_count = (
            sum(map(_is_satisfied, cases, scores, strict=True))
            for scores in (
                [compact.check(*given).score for given in arguments],
                _run_peer(arguments)[1],
            )
        )
        yield Row(f"of {len(cases)} made-up {path.stem}, holding", own_count, "", _PEER, peer_count)


def run_benchmarks(large: bool) -> Iterator[Row]:
    packed = load_packed_model()
    yield Row("gzipped size", measure_gzipped_size(packed) / 1000, "kB")
    yield Row("unpacking, native", 1000 * measure_min_seconds(lambda: unpack_model(packed)), "ms")
    compact = Meter(unpack_model(packed))
    yield from _measure_agreement(compact, Meter.default())
    yield from _measure_hard_cases(compact)
    yield from _measure_held_out_accuracy()
