"""The aggregate parameters that scripts/tune_default.py derives from research data."""

import json
from pathlib import Path
from typing import Any, TypedDict

TUNING_PATH = Path(__file__).with_name("tuning.json")


class Tuning(TypedDict):
    """The contents of tuning.json."""

    law: dict[str, Any]  # "name" and "params": the law of a typical site
    sources: dict[str, float]  # the weight of each source of the lexicon
    costs: dict[str, Any]  # the small cost tables of meter/model/schema.py
    unlisted_shares: list[float]  # accounts with no listed password, by bin of cost
    attacker_shares: list[list[float]]  # the same for each row of "attacker_curves"
    sentence_bits: dict[str, float]  # "mean" and "deviation" of published phrases' costs
    calibration: list[list[float]]  # log10 of estimated and of measured guess numbers


def load_tuning() -> Tuning:
    """Read tuning.json.

    Returns:
        The tuned parameters.
    """
    tuning: Tuning = json.loads(TUNING_PATH.read_text("utf-8"))
    return tuning
