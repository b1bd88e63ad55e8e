"""A site's popular passwords, which an attacker who knows the site tries first."""

import numpy as np
from numpy.typing import NDArray

from meter.model.costs import MILLI
from meter.model.file import Arrays
from meter.model.shared import MAX_REORDERED_GUESSES
from meter.model.trie import HEAD
from meter.native.records import as_buffer
from meter.scoring.password_buffer import PasswordBuffer
from meter.scoring.trie_reader import TrieReader

# Attackers interleave a large head with globally popular passwords. So the head adds at most
# max(_MAX_DELAY_GUESSES, _MAX_DELAY_FACTOR * guesses) to the guesses of a password outside it.
_MAX_DELAY_GUESSES, _MAX_DELAY_FACTOR = 900, 9


def add_head_delay(guesses: NDArray[np.float64], head_size: int) -> NDArray[np.float64]:
    """Add the head's passwords that an attacker tries before each of some others.

    Args:
        guesses: Guess numbers without the head.
        head_size: The number of passwords in the head.

    Returns:
        The guess numbers with the head.
    """
    max_delays = np.maximum(_MAX_DELAY_GUESSES, _MAX_DELAY_FACTOR * guesses)
    return guesses + np.minimum(head_size, max_delays)


class SiteHead:
    """Kernel class that puts the first million guesses in the site's order.

        guesses = the rank in the head, or else the estimate + the head's size
        limit = the default's guess number, or just under 10^6 if that is more

    If the policy's threshold refuses the default's number, the limit is under it too. So at the
    same threshold, a site's model never accepts what the default refuses.

    Args:
        model: The model's arrays.
        text: The buffer that holds the password.
    """

    def __init__(self, model: Arrays, text: PasswordBuffer) -> None:
        self.text = text
        self.trie = TrieReader(model["site.trie"])
        self.size = int(model["site.head_size"][0])
        self.policy_min_guesses = int(model["policy_min_guesses"][0])
        guesses = 10 ** (np.arange(MAX_REORDERED_GUESSES if self.size else 0) / MILLI)
        delayed = MILLI * np.log10(add_head_delay(guesses, self.size))
        self.delayed_guesses = as_buffer(delayed.astype(np.int32))

    def find_rank(self) -> int:
        """Look up the password as typed.

        Returns:
            log10 of its rank, times `MILLI`, or -1 if it is not in the head.
        """
        return (
            self.trie.find_payload(HEAD, self.text.raw, self.text.length) - 1 if self.size else -1
        )

    def delay_guesses(self, guesses: int) -> int:
        """Add the head's passwords to the guess number of a password outside it.

        Args:
            guesses: The guess number without the head.

        Returns:
            The guess number after the head. Numbers of 10^6 and more are unchanged.
        """
        if self.size == 0 or guesses >= MAX_REORDERED_GUESSES:
            return guesses
        return min(self.delayed_guesses[guesses], MAX_REORDERED_GUESSES - 1)

    def compute_limit(self, default_guesses: int) -> int:
        """Find how far the site's order may raise a guess number.

        Args:
            default_guesses: The password's guess number without the site's overlay.

        Returns:
            The highest guess number to report.
        """
        limit = max(default_guesses, MAX_REORDERED_GUESSES - 1)
        if default_guesses < self.policy_min_guesses:
            return min(limit, self.policy_min_guesses - 1)
        return limit
