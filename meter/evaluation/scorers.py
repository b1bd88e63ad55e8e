"""The built-in meters of an evaluation. Each function returns scores keyed by meter name."""

from collections.abc import Sequence

import numpy as np

from meter.core import Meter
from meter.editpsm.combination import compute_rating_cost
from meter.editpsm.scoring import EditPsm
from meter.edits.matching import NO_MATCH, PopularIndex
from meter.edits.table import compute_script_log10
from meter.limits import MAX_PASSWORD_LENGTH
from pwdist.errors import require_extra
from pwdist.progress import create_progress_bar
from pwdist.spectrum import Floats

# The cost of a password that an edit model cannot score, so that all such passwords tie for last.
# In the meter they keep the mixture's guess number.
UNSCORED_COST = 1e6
_MAX_ZXCVBN_LENGTH = 72  # zxcvbn raises on longer input


def score_with_meter(name: str, meter: Meter, passwords: Sequence[str]) -> dict[str, Floats]:
    """Score passwords with a pwdist meter.

    Args:
        name: The meter's display name.
        meter: The meter.
        passwords: The passwords. Each is truncated to `MAX_PASSWORD_LENGTH`.

    Returns:
        The log10 guess numbers under `name` or, if the meter has EditPSM, the scores of each of its
        components.
    """
    # a corpus may have overlong lines
    texts = [password[:MAX_PASSWORD_LENGTH] for password in passwords]
    guesses_log10 = meter.check_many(texts).guesses_log10
    if meter.editpsm is None:
        return {name: guesses_log10}
    ratings = meter.editpsm.rater.rate(texts)
    return {
        "EditPSM": np.minimum(compute_rating_cost(ratings, prior_weight=0), UNSCORED_COST),
        "EditPSM with prior": np.minimum(
            compute_rating_cost(ratings, prior_weight=1), UNSCORED_COST
        ),
        "edit table": _compute_table_costs(meter.editpsm, texts),
        "mixture": meter.without_editpsm().check_many(texts).guesses_log10,
        "combination": guesses_log10,
    }


def score_with_zxcvbn(
    passwords: Sequence[str], site_words: Sequence[str] = ()
) -> dict[str, Floats]:
    """Score passwords with zxcvbn.

    Args:
        passwords: The passwords. Each is truncated to 72 characters.
        site_words: Passed to zxcvbn as user inputs.

    Returns:
        The log10 guess numbers under "zxcvbn".

    Raises:
        MissingExtraError: zxcvbn is not installed.
    """
    with require_extra("evaluate"):
        from zxcvbn import zxcvbn

    bar = create_progress_bar("zxcvbn", len(passwords), iterable=passwords, unit=" passwords")
    guesses = [
        # zxcvbn raises on the empty password.
        zxcvbn(password[:_MAX_ZXCVBN_LENGTH], list(site_words))["guesses_log10"] if password else 0
        for password in bar
    ]
    return {"zxcvbn": np.array(guesses, np.float64)}


def _compute_table_costs(editpsm: EditPsm, passwords: Sequence[str]) -> Floats:
    """Score as "EditPSM with prior" does, with the edit table instead of the network."""
    popular, prior_log10 = editpsm.rater.popular, editpsm.rater.prior_log10
    indices, _ = PopularIndex(popular).find_closest_batch(passwords)
    costs = np.full(len(passwords), UNSCORED_COST)
    for row in np.flatnonzero(indices != NO_MATCH).tolist():
        script = compute_script_log10(editpsm.edit_table, popular[indices[row]], passwords[row])
        costs[row] = -script - prior_log10[indices[row]]
    return costs
