"""The probability model: a mixture of a password list, a lattice and two character models."""

from collections.abc import Sequence
from functools import reduce

from meter.model.costs import BIT
from meter.model.file import Arrays
from meter.model.schema import LATTICE_COMPONENT, LISTED_COMPONENT, NGRAM_COMPONENT
from meter.model.trie import LISTED
from meter.native.records import as_buffer
from meter.scoring.character_network import CharacterNetwork
from meter.scoring.character_ngram_model import CharacterNgramModel
from meter.scoring.kind_table import collect_kinds
from meter.scoring.lattice import Lattice
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.password_buffer import PasswordBuffer
from meter.scoring.patterns.matcher import Matcher, MatcherPair
from meter.scoring.trie_reader import TrieReader

# Below this length, each character fewer about halves the share of accounts. Pieces and n-grams
# miss that, since a short string is common within a password.
_MIN_TYPICAL_LENGTH = 6
# The network is slow, and far too small to know the billion likeliest passwords better than the
# lists do. So it is asked only about the rest.
_MIN_COST_FOR_NETWORK = 30 * BIT
_OTHER_SCRIPT_COST = 2 * BIT  # the choice among 4 widely typed groups of non-Latin scripts


class Mixture:
    """Kernel class that computes the probability of a folded password.

        P = w_listed * P_listed + w_lattice * P_lattice + w_ngram * (P_ngram + P_network)

    Args:
        model: The model's arrays.
        text: The buffer that holds the password.
        matchers: Matcher classes, in order of precedence.
    """

    def __init__(
        self, model: Arrays, text: PasswordBuffer, matchers: Sequence[type[Matcher]]
    ) -> None:
        self.text = text
        self.trie = TrieReader(model["trie"])
        self.ngram_model = CharacterNgramModel(model, text)
        self.network = CharacterNetwork(model, text)
        self.weights = as_buffer(model["component"])
        groups = [kind.group for kind in collect_kinds(matchers)]
        self.lattice = Lattice(
            model["transition"],
            model["kind"],
            text,
            groups,
            records_edges=len(model["site.curve"]) > 0,
        )
        self.matchers = reduce(MatcherPair, [matcher(model, self.lattice) for matcher in matchers])
        self.listed_cost = self.lattice_cost = self.ngram_cost = 0

    def compute_cost(self, original_length: int) -> int:
        """Score the buffer's current text and store each component's cost in an attribute.

        Args:
            original_length: The password's length before deobfuscation.

        Returns:
            -log2(P) * BIT.
        """
        text = self.text
        self.ngram_model.prefetch_entries()
        length_cost = max(_MIN_TYPICAL_LENGTH - original_length, 0) * BIT
        self.listed_cost = self.weights[LISTED_COMPONENT] + self._compute_listed_cost()
        self.lattice_cost = (
            self.weights[LATTICE_COMPONENT] + length_cost + self._compute_lattice_cost()
        )
        self.ngram_cost = (
            self.weights[NGRAM_COMPONENT] + length_cost + self.ngram_model.compute_cost()
        )
        cost = text.log_table.add_probabilities(self.listed_cost, self.lattice_cost)
        if min(cost, self.ngram_cost) > _MIN_COST_FOR_NETWORK:
            network_cost = self.weights[NGRAM_COMPONENT] + length_cost + self.network.compute_cost()
            self.ngram_cost = text.log_table.add_probabilities(self.ngram_cost, network_cost)
        cost = text.log_table.add_probabilities(cost, self.ngram_cost)
        return cost + _OTHER_SCRIPT_COST * text.has_other_script

    def _compute_listed_cost(self) -> int:
        payload = self.trie.find_payload(LISTED, self.text.folded, self.text.length)
        return payload - 1 if payload else INFINITE_COST

    def _compute_lattice_cost(self) -> int:
        self.lattice.reset_states()
        self.matchers.prepare_text()
        for start in range(self.text.length):
            self.lattice.advance_to_position(start)
            self.matchers.add_edges(start)
        return self.lattice.compute_best_cost()
