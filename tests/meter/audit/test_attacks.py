import numpy as np
import pytest

from meter.audit import accounts
from meter.audit.attacks import Attacker


def test_attacker_skips_guesses_that_policy_refuses():
    """One account for each guess number to 10,000, of which the policy accepts every tenth."""
    numbers = np.arange(1, 10_001)
    ones = np.ones_like(numbers)
    rows = accounts.AccountSplit([], np.log10(numbers), ones, 0 * ones, ones, ones, training=None)
    cracked = Attacker(rows, [np.log10(numbers)]).count_cracked(
        numbers % 10 == 0, [100, 500, 10**6]
    )
    assert cracked == pytest.approx([100, 500, 1000], rel=0.02)


def test_passwords_with_tied_guess_numbers_cost_one_guess_each():
    ones = np.ones(1000, int)
    rows = accounts.AccountSplit([], 0.0 * ones, ones, 0 * ones, ones, ones, training=None)
    assert Attacker(rows, [0.0 * ones]).count_cracked(ones > 0, 100) == 100


@pytest.mark.parametrize("step", [1, -1])
def test_order_of_tied_dictionary_rows_does_not_affect_loss(step):
    """Of 1,000 training passwords that the attacker cannot tell apart, 100 have a test account."""
    ones, test_counts = np.ones(1000, int), (np.arange(1000) < 100).astype(int)[::step]
    rows = accounts.AccountSplit([], 9.0 * ones, ones, ones, test_counts, ones, training=None)
    assert Attacker(rows, [9.0 * ones]).count_cracked(ones > 0, 100) == pytest.approx(10)
