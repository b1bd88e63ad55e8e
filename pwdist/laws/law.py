"""The definition of a rank-frequency law."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pwdist.errors import SettingError
from pwdist.spectrum import Floats

type Interval = tuple[float, float]

POSITIVE = (0, math.inf)
REAL = (-math.inf, math.inf)
BELOW_ONE = (-math.inf, 1)


@dataclass(frozen=True)
class Law:
    """A family of CDFs P(r): the share of accounts that use one of the top r passwords.

    Optimizers search over a *point* within `box`, because the parameters' scales differ by many
    orders of magnitude. The first coordinate is the spread: as it increases, the accounts are
    distributed over more passwords.

    Attributes:
        name: The law's name.
        formula: P(r), as `formula(rank, accounts, *parameters)`. All arguments broadcast.
        domains: The open interval of valid values for each parameter name.
        box: The bounds of each coordinate of a point.
        point_to_parameters: Maps the coordinates of a point to the parameters.
    """

    name: str
    formula: Callable[..., Floats]
    domains: Mapping[str, Interval]
    box: Sequence[Interval]
    point_to_parameters: Callable[..., Sequence[Floats]]

    def evaluate_cdfs(self, points: Floats, ranks: Floats, accounts: float) -> Floats:
        """Evaluate P(r) at several search points.

        Args:
            points: Search points, one per row.
            ranks: Ranks, from 1.
            accounts: The account count.

        Returns:
            An array with a row for each point and a column for each rank.
        """
        return self.formula(ranks, accounts, *self.point_to_parameters(*points.T[..., np.newaxis]))

    def to_params(self, point: Floats) -> dict[str, float]:
        """Convert a search point to the law's parameters.

        Args:
            point: A point in the law's search space.

        Returns:
            The parameters, by name.
        """
        return dict(zip(self.domains, map(float, self.point_to_parameters(*point)), strict=True))

    def validate_params(self, params: Mapping[str, float]) -> list[float]:
        """Check parameters against `domains`.

        Args:
            params: The parameters, by name.

        Returns:
            Their values, in the order that `formula` takes.

        Raises:
            SettingError: A parameter is missing, unknown or out of range.
        """
        if params.keys() != self.domains.keys():
            raise SettingError(
                f"{self.name} takes the parameters {', '.join(self.domains)}, "
                f"got {', '.join(params) or 'none'}."
            )
        for name, (low, high) in self.domains.items():
            if not low < params[name] < high:
                raise SettingError(
                    f"{name} of {self.name} must be in ({low}, {high}), got {params[name]}."
                )
        return [params[name] for name in self.domains]
