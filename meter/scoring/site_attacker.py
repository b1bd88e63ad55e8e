"""The attacker who has learned how the site's own users build passwords."""

from collections.abc import Sequence
from functools import reduce

from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY, NGRAM_OTHER
from meter.model.costs import NGRAM_COST_STEP
from meter.model.file import Arrays
from meter.model.schema import (
    CONTEXT_COUNT,
    DEFAULT_COMPONENT,
    LATTICE_COMPONENT,
    MATCHER_TABLE_FIELDS,
    NGRAM_COMPONENT,
)
from meter.model.trie import Trie
from meter.native.records import as_buffer
from meter.scoring.attackers import apply_curve
from meter.scoring.lattice import Lattice
from meter.scoring.log_table import INFINITE_COST
from meter.scoring.patterns.character_run_matcher import CharacterRunMatcher
from meter.scoring.patterns.dictionary_matcher import DictionaryMatcher
from meter.scoring.patterns.edit_distance_matcher import DominantPasswordMatcher
from meter.scoring.patterns.matcher import Matcher, MatcherPair
from meter.scoring.style_model import StyleModel

_MATCHERS: Sequence[type[Matcher]] = DominantPasswordMatcher, DictionaryMatcher, CharacterRunMatcher


class SiteAttacker:
    """Kernel class that scores a text with a site's overlay, after the default model has.

        P = w_default * P_default + w_lattice * P_site_lattice + w_ngram * P_site_ngram
        guesses = the site's curve at -log2 P

    The site's lattice takes the edges that the default's has recorded, under the site's transition
    and kind costs. Only the matchers whose tables the site has learned run a second time.

    Args:
        model: The model's arrays.
        style: The default's style model, which also gives its lattice.
        groups: The group of each kind number.
    """

    def __init__(self, model: Arrays, style: StyleModel, groups: Sequence[int]) -> None:
        self.text = style.text
        self.style = style
        self.default_lattice = style.lattice
        self.lattice = Lattice(model["site.transition"], model["site.kind"], self.text, groups)
        tables = model | {name: model[f"site.{name}"] for name in ("trie", *MATCHER_TABLE_FIELDS)}
        tables |= {"run_length": model["site.run_length"], "site_words": Trie().table}
        self.matchers = reduce(
            MatcherPair, [matcher(tables, self.lattice) for matcher in _MATCHERS]
        )
        self.weights = as_buffer(model["site.component"])
        self.curve = as_buffer(model["site.curve"])
        self.is_enabled = len(self.curve) > 0
        self.ngram_rows = as_buffer(model["site.ngram_rows"])
        self.ngram_costs = as_buffer(model["site.ngram_costs"])
        self.has_ngrams = len(self.ngram_rows) > 0
        # What the site's costs add to the default's.
        self.symbol_changes = as_buffer(model["site.symbol"] - model["symbol"])
        self.case_changes = as_buffer(model["site.case"] - model["case"])
        self.cost = self.lattice_cost = self.ngram_cost = 0

    def compute_guesses(self, default_cost: int, transformation_cost: int) -> int:
        """Score the buffer's text, and store the costs in attributes.

        Args:
            default_cost: The text's cost under the default's mixture.
            transformation_cost: The cost of its style and transformations under the default.

        Returns:
            log10 of the guess number, times `MILLI`.
        """
        log_table = self.text.log_table
        self._change_symbol_costs(1)
        self.lattice_cost, self.ngram_cost = (
            self._compute_lattice_cost(),
            self._compute_ngram_cost(),
        )
        self._change_symbol_costs(-1)
        site_cost = log_table.add_probabilities(
            self.weights[LATTICE_COMPONENT] + self.lattice_cost,
            self.weights[NGRAM_COMPONENT] + self.ngram_cost,
        )
        cost = log_table.add_probabilities(
            self.weights[DEFAULT_COMPONENT] + default_cost, site_cost
        )
        if self.style.case_style >= 0:
            transformation_cost += self.case_changes[self.style.case_style]
        self.cost = cost + transformation_cost
        return apply_curve(self.curve, 0, cost, transformation_cost)

    def _change_symbol_costs(self, sign: int) -> None:
        """Put the site's costs of ASCII symbols in the buffer, or with -1 the default's again."""
        text = self.text
        for index in range(text.length):
            if text.ngram_codes[index] == NGRAM_OTHER and text.folded[index] < 128:
                text.character_costs[index] += sign * self.symbol_changes[text.folded[index]]

    def _compute_lattice_cost(self) -> int:
        self.lattice.reset_states()
        self.matchers.prepare_text()
        edges = self.default_lattice.edges
        for start in range(self.text.length):
            self.lattice.advance_to_position(start)
            edge = edges.last_from[start]
            while edge >= 0:
                self.lattice.add_edge(edges.ends[edge], edges.kinds[edge], edges.costs[edge])
                edge = edges.previous[edge]
            self.matchers.add_edges(start)
        return self.lattice.compute_best_cost()

    def _compute_ngram_cost(self) -> int:
        if not self.has_ngrams:
            return INFINITE_COST
        text, cost, context = self.text, 0, CONTEXT_COUNT - 1
        for index in range(text.length + 1):
            code = text.ngram_codes[index] if index < text.length else NGRAM_BOUNDARY
            row = self.ngram_rows[context]
            cost += NGRAM_COST_STEP * self.ngram_costs[row * NGRAM_ALPHABET_SIZE + code]
            cost += text.character_costs[index] if index < text.length else 0
            context = (context * NGRAM_ALPHABET_SIZE + code) % CONTEXT_COUNT
        return cost
