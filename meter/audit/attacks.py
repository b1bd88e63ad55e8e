"""Simulated guessing attacks on the test accounts that a policy accepts.

The attacker knows the policy and skips guesses that it refuses. It has a dictionary of the training
half's passwords, and models that order all other passwords. No guess is generated: a model's guess
numbers give the cost of reaching each password.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meter.audit.accounts import AccountSplit, RowMask
from meter.audit.results import Share
from pwdist.spectrum import Floats

_BINS_PER_DECADE, _DECADE_COUNT = 4, 32
_BIN_COUNT = _BINS_PER_DECADE * _DECADE_COUNT
# Bin b holds the guess numbers in (_BIN_EDGES[b - 1], _BIN_EDGES[b]]. Bin 0 holds guess 1.
_BIN_EDGES = 10 ** (np.arange(_BIN_COUNT) / _BINS_PER_DECADE)


class Attacker:
    """An attacker that uses the most successful of several guessing orders.

    Args:
        accounts: The training and test counts.
        guesses_by_model: Each row's log10 guess number, under models trained on no test account.
    """

    def __init__(self, accounts: AccountSplit, guesses_by_model: Sequence[Floats]) -> None:
        self.accounts, self._test_accounts = accounts, accounts.test_counts * accounts.weights
        self._bins_by_model = [
            _compute_bin_indices(guesses_log10) for guesses_log10 in guesses_by_model
        ]
        training_rows = np.flatnonzero(accounts.training_counts)
        sort_keys = np.array([np.min(guesses_by_model, axis=0), -accounts.training_counts])
        self._dictionary_rows = training_rows[np.lexsort(sort_keys[:, training_rows])]
        # Tied rows are guessed as one group, in random order. Their row order depends on their test
        # counts, and would bias a plain corpus's loss upwards and a collection's downwards.
        key_steps = np.diff(sort_keys[:, self._dictionary_rows], prepend=np.nan)
        self._tie_starts = np.flatnonzero(key_steps.any(axis=0))

    def estimate_losses(self, accepted: RowMask, guesses: ArrayLike) -> list[Share]:
        """Estimate the share of accepted test accounts that are cracked.

        Args:
            accepted: A mask of the rows that the policy accepts.
            guesses: The guess budgets per account.

        Returns:
            One share for each budget.
        """
        total, accounts_per_draw = (
            self._test_accounts[accepted].sum(),
            self.accounts.accounts_per_draw,
        )
        return [
            Share.from_counts(cracked, total, accounts_per_draw)
            for cracked in self.count_cracked(accepted, guesses)
        ]

    def count_cracked(self, accepted: RowMask, guesses: ArrayLike) -> Floats:
        """Count the test accounts cracked by the best model, alone or after the dictionary.

        Args:
            accepted: A mask of the rows that the policy accepts.
            guesses: The guess budgets per account.

        Returns:
            The weighted number of accounts, for each budget.
        """
        budgets, targets = np.asarray(guesses, float), self._test_accounts * accepted
        dictionary_costs, dictionary_targets = (
            np.add.reduceat(amounts[self._dictionary_rows], self._tie_starts)
            for amounts in (self.accounts.weights * accepted, targets)
        )
        cracked_by_dictionary = _interpolate_cracked(budgets, dictionary_costs, dictionary_targets)
        remaining_budgets = np.maximum(budgets - dictionary_costs.sum(), 0)
        unseen_targets = targets * (self.accounts.training_counts == 0)
        strategy_results = []
        for bins in self._bins_by_model:
            costs = self._estimate_bin_costs(bins, accepted)
            strategy_results.append(
                _interpolate_cracked(budgets, costs, _sum_by_bin(bins, targets))
            )
            strategy_results.append(
                cracked_by_dictionary
                + _interpolate_cracked(remaining_budgets, costs, _sum_by_bin(bins, unseen_targets))
            )
        best: Floats = np.max(strategy_results, axis=0)
        return best

    def _estimate_bin_costs(self, bins: NDArray[np.intp], accepted: RowMask) -> Floats:
        """Estimate the number of a model's guesses in each bin that the policy accepts.

        The site's distinct passwords in a bin are treated as a sample of its guesses. Tied guess
        numbers can make them outnumber the bin's guesses; each password then costs one guess.
        """
        weights = self.accounts.weights
        passwords, allowed = _sum_by_bin(bins, weights), _sum_by_bin(bins, weights * accepted)
        sampled = np.flatnonzero(passwords)
        shares = np.interp(np.arange(_BIN_COUNT), sampled, allowed[sampled] / passwords[sampled])
        costs: Floats = np.maximum(np.diff(_BIN_EDGES, prepend=0) * shares, allowed)
        return costs


def _compute_bin_indices(guesses_log10: Floats) -> NDArray[np.intp]:
    return np.minimum(np.ceil(guesses_log10 * _BINS_PER_DECADE), _BIN_COUNT - 1).astype(np.intp)


def _sum_by_bin(bins: NDArray[np.intp], amounts: Floats) -> Floats:
    return np.bincount(bins, amounts, _BIN_COUNT).astype(float)


def _interpolate_cracked(budgets: Floats, costs: Floats, accounts: Floats) -> Floats:
    """Interpolate cumulative `accounts` against cumulative `costs` at each of `budgets`."""
    spent, cracked = (np.append(0, np.cumsum(steps)) for steps in (costs, accounts))
    within: Floats = np.interp(budgets, spent, cracked)
    return within
