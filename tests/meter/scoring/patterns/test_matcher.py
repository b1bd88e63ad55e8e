"""Runs the example matcher in docs/development.md."""

import re
from pathlib import Path

from meter.model.formats import load_default_arrays
from meter.model.shared import load_shared_tables
from meter.scoring.patterns import MATCHERS
from meter.scoring.scorer import Scorer

PAGE_PATH = Path(__file__).parents[4] / "docs/development.md"


def compute_guesses(matchers, password):
    scorer = Scorer(load_default_arrays() | load_shared_tables(), matchers)
    return scorer.score_password(password.encode("utf-32-le"), 0, len(password), 0).guesses


def test_documented_matcher_needs_one_class_and_one_table_entry():
    namespace = {}
    exec(re.search(r"```py\n(.*?)```", PAGE_PATH.read_text("utf-8"), re.S)[1], namespace)
    matchers = [*MATCHERS, namespace["HexColourMatcher"]]
    assert compute_guesses(matchers, "#9f3c7e") < compute_guesses(MATCHERS, "#9f3c7e")
