"""The rank-frequency laws, as formulas that need no data."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pwdist.errors import SettingError
from pwdist.laws.law import Law
from pwdist.laws.paper import PAPER_LAWS
from pwdist.laws.spline import SPLINE, build_spline_law
from pwdist.spectrum import Floats

__all__ = ["LAWS", "Law", "evaluate_law_cdf", "find_law"]

_BY_NAME = {law.name: law for law in PAPER_LAWS}

LAWS = (*_BY_NAME, SPLINE)
"""Every law's name. Of laws that predict a corpus equally well, the earliest is chosen."""


def find_law(name: str, knots: int) -> Law:
    """Look up a law by name.

    Args:
        name: A name from `LAWS`.
        knots: The spline's knot count. Other laws ignore it.

    Returns:
        The law.

    Raises:
        SettingError: `name` is not in `LAWS`.
    """
    if name not in LAWS:
        raise SettingError(f"Unknown law {name!r}. Choose from: {', '.join(LAWS)}.")
    return build_spline_law(max(knots, 2)) if name == SPLINE else _BY_NAME[name]


def evaluate_law_cdf(
    name: str, params: Mapping[str, float], rank: ArrayLike, *, accounts: int | None = None
) -> Floats:
    """Evaluate a law's P(r).

    Args:
        name: A name from `LAWS`.
        params: The law's parameters, by name.
        rank: One or more ranks, from 1.
        accounts: The site's account count, which only the `-ff` laws require.

    Returns:
        The share of accounts that use one of the `rank` most probable passwords.

    Raises:
        SettingError: `name` is unknown, `params` is invalid, or a required `accounts` is missing.
    """
    law = find_law(name, len(params) - 1)
    if name.endswith("-ff") and not accounts:
        raise SettingError(f"{name} needs the number of accounts, got accounts={accounts}.")
    ranks = np.asarray(rank, dtype=float)
    with np.errstate(over="ignore"):  # an overflow means that P has reached 1
        shares = law.formula(np.clip(ranks, 1e-200, 1e300), accounts, *law.validate_params(params))
    return np.where(ranks <= 0, 0.0, shares)[()]
