"""Write the current model format's fixture from synthetic data. Never rewrite a released one."""

import json
import lzma
import tempfile
from pathlib import Path

import pwdist
from meter import Meter
from meter.model.file import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "tests/meter/fixtures"
COUNTS = {"zorblat": 90, "Quenix-7": 20, "vornqueel": 6} | {f"tarvo{n}": 1 for n in range(30)}

law = pwdist.Distribution("cdf-zipf", {"C": 0.05, "s": 0.2}, sum(COUNTS.values()))
meter = Meter.build(pwdist.read_corpus(COUNTS, keep_doubtful=True), site_words=["plimbex"], law=law)
with tempfile.TemporaryDirectory() as directory:
    meter.save(Path(directory, "model"))
    compressed = lzma.compress(Path(directory, "model").read_bytes(), preset=9)
(FIXTURES / f"format-{FORMAT_VERSION}.pwm.xz").write_bytes(compressed)
probes = json.loads((FIXTURES / "format-1.json").read_text("utf-8"))["answers"]
expected = {
    "accounts": meter.info["accounts"],
    "popular": meter.popular(meter.info["popular"]),
    "answers": {
        text: [result.guesses_log10, result.cracked_share]
        for text, result in zip(probes, map(meter.check, probes), strict=True)
    },
}
(FIXTURES / f"format-{FORMAT_VERSION}.json").write_text(json.dumps(expected) + "\n", "utf-8")
