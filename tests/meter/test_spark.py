"""Runs the Spark recipe in docs/corpora.md, as it is written there, on a local Spark."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import pwdist
from meter import Meter
from meter.limits import MAX_PASSWORD_LENGTH
from pwdist.reading.hexcode import to_bytes
from pwdist_server.demo import generate_demo_corpus

pytest.importorskip("pyspark")
pytest.importorskip("pandas")  # PySpark requires it for `mapInArrow`
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

MANUAL = (Path(__file__).parents[2] / "docs/corpora.md").read_text("utf-8")
RECIPE = MANUAL.partition("\n## Spark and SQL warehouses\n")[2]
SPECTRUM_QUERY, COUNT_QUERY = re.findall(r"^```sql\n(.*?)^```", RECIPE, re.M | re.S)

SETUP = f"""
from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.shuffle.partitions", "2")
    .config("spark.sql.execution.arrow.maxRecordsPerBatch", "1000")
    .getOrCreate()
)
table = spark.read.parquet("accounts.parquet").selectExpr("id", "string(password) AS password")
table.where("password IS NULL OR is_valid_utf8(password)").createTempView("accounts")
spark.sql({SPECTRUM_QUERY!r}).write.parquet("spectrum")
query = {COUNT_QUERY!r}
"""
BEFORE_SCORING = 'table.createOrReplaceTempView("accounts")'
TEARDOWN = """
meter.save("site.pwm")
scores.write.parquet("scores")
spark.stop()
"""

CANARY = "canary-Zq7"
SPECIAL_PASSWORDS = [f" {CANARY} ", f'{CANARY},"x"', f"{CANARY}\\", f"{CANARY}é🙂"]
NOT_UTF8 = f"{CANARY}\udce9"
LONGEST, TOO_LONG = (CANARY.ljust(MAX_PASSWORD_LENGTH + extra, "é") for extra in (0, 1))


@pytest.fixture(scope="module")
def passwords():
    corpus = generate_demo_corpus(3000)
    counts = Counter(dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True)))
    # The first Arrow batch has only nulls.
    return [None] * 1000 + [*counts.elements(), *SPECIAL_PASSWORDS * 6, "", LONGEST, TOO_LONG]


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory, passwords):
    directory = tmp_path_factory.mktemp("spark")
    encoded = [text if text is None else to_bytes(text) for text in [*passwords, NOT_UTF8]]
    table = pa.table({"id": range(len(encoded)), "password": pa.array(encoded, pa.binary())})
    pq.write_table(table, directory / "accounts.parquet")
    counting, scoring = re.findall(r"^```py\n(.*?)^```", RECIPE, re.M | re.S)
    job = "\n".join([SETUP, counting, BEFORE_SCORING, scoring, TEARDOWN])
    (directory / "job.py").write_text(job, "utf-8")
    environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    with (directory / "job.log").open("w") as log:
        process = subprocess.run(
            [sys.executable, "job.py"],
            cwd=directory,
            env=os.environ | environment,
            stdout=log,
            stderr=log,
        )
    assert process.returncode == 0, (directory / "job.log").read_text("utf-8")[-5000:]
    return directory


@pytest.mark.parametrize("name", ["counts", "counts-csv"])
def test_exported_counts_are_exact(output_directory, passwords, name):
    corpus = pwdist.read_corpus(output_directory / name)
    counts = dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True))
    assert counts == Counter(filter(None, passwords))


def test_exported_spectrum_is_exact(output_directory, passwords):
    expected = pwdist.Spectrum.from_counts([*Counter(filter(None, passwords)).values()])
    assert pwdist.read_corpus(output_directory / "spectrum").spectrum == expected


def test_scores_match_the_built_model(output_directory, passwords):
    meter = Meter.load(output_directory / "site.pwm")
    assert set(SPECIAL_PASSWORDS) <= set(meter.popular(meter.info["popular"]))
    passwords = [*passwords, NOT_UTF8]
    expected = {None: (None, None), TOO_LONG: (None, False)}
    for password in set(passwords) - expected.keys():
        result = meter.check(password)
        expected[password] = result.guesses_log10, result.acceptable
    assert pq.read_table(output_directory / "scores").sort_by("id").to_pylist() == [
        {"id": index, "guesses_log10": expected[text][0], "acceptable": expected[text][1]}
        for index, text in enumerate(passwords)
    ]


def test_log_has_no_password(output_directory):
    log = (output_directory / "job.log").read_text("utf-8")
    assert "log level" in log  # the JVM's output was captured
    assert CANARY not in log
