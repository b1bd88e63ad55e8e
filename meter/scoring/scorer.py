"""Converts a password to a guess number under one model."""

from collections.abc import Sequence

from meter.model.file import Arrays
from meter.model.kinds import COMMON, LEET_OFFSET
from meter.scoring.attackers import Attackers
from meter.scoring.deobfuscator import INTERLEAVED, STAGE_COUNT, Deobfuscator
from meter.scoring.lattice import Lattice
from meter.scoring.log_table import INFINITE_COST, convert_to_guesses
from meter.scoring.mixture import Mixture
from meter.scoring.password_buffer import PasswordBuffer
from meter.scoring.patterns import MATCHERS
from meter.scoring.patterns.matcher import Matcher
from meter.scoring.patterns.repeat_matcher import USER_INPUT
from meter.scoring.phrase_beam_search import PHRASE
from meter.scoring.raw_score import (
    IN_HEAD,
    NON_LATIN,
    OBFUSCATED,
    REWRITTEN,
    SUBSTITUTED,
    ScoreBuffer,
)
from meter.scoring.site_attacker import SiteAttacker
from meter.scoring.site_head import SiteHead
from meter.scoring.style_model import StyleModel
from meter.scoring.substitution_decoder import COMPLETE, LIKELIEST, SubstitutionDecoder
from meter.scoring.substitution_table import SubstitutionTable
from meter.scoring.upper_bound import UpperBound, compute_brute_force_cost

# This bounds the time. A longer weak password is a repeat, which is found through look-alikes.
_MAX_DECODED_LENGTH = 128


class Scorer:
    """Kernel class that scores passwords with one model.

        guesses = min over readings and attackers of the attacker's guess number

    A reading is the password with some transformations undone: look-alikes, then a separator, a
    wrapper, a filler and interleaving. Case and diacritics are undone in every reading. No number
    exceeds an exhaustive search's size.

    A site's overlay adds one attacker, and reorders the first guesses: see `SiteHead`. It changes
    nothing that the default's attackers see, so their numbers are those of the default model.

    Args:
        model: The model's arrays.
        matchers: Matcher classes, in order of precedence.
    """

    def __init__(self, model: Arrays, matchers: Sequence[type[Matcher]] = MATCHERS) -> None:
        self.text = PasswordBuffer(model)
        self.mixture = Mixture(model, self.text, matchers)
        self.style = StyleModel(model, self.mixture.lattice)
        self.decoder = SubstitutionDecoder(model, SubstitutionTable(self.text))
        self.deobfuscator = Deobfuscator(self.text)
        self.attackers = Attackers(model, self.text)
        self.upper_bound = UpperBound()
        self.site_head = SiteHead(model, self.text)
        self.site_attacker = SiteAttacker(model, self.style, self.mixture.lattice.groups)
        self.result = ScoreBuffer()
        self.site_result = ScoreBuffer()  # the site attacker's best reading
        self.typed_length = 0
        self.head_rank = -1

    def score_password(
        self, encoded: bytes, offset: int, length: int, inputs_length: int
    ) -> ScoreBuffer:
        """Score one password.

        Args:
            encoded: Code points as UTF-32-LE.
            offset: Start of the password in `encoded`, in code points.
            length: Code points in the password.
            inputs_length: Code points in the user inputs, which follow the password.

        Returns:
            This scorer's buffer, which the next call overwrites.
        """
        text, result = self.text, self.result
        result.reset_fields()
        if length == 0:
            return result
        result.estimate = result.upper_bound = result.cost = INFINITE_COST
        self.typed_length, text.has_site_word = length, False
        text.load_inputs(encoded, offset + length, inputs_length)
        text.load_password(encoded, offset, length)
        self.head_rank = self.site_head.find_rank()
        self.site_result.estimate, self.site_result.is_personal = INFINITE_COST, False
        self.attackers.count_rules()
        has_look_alikes = self.decoder.has_candidates()
        self._score_readings(0, 0)
        word_end = result.find_last_end(LEET_OFFSET)
        has_look_alikes |= word_end > 0 and result.piece_count > 1
        has_look_alikes &= length <= _MAX_DECODED_LENGTH
        for mode in LIKELIEST, COMPLETE:
            if has_look_alikes and (mode == LIKELIEST or self.decoder.needs_complete_mode):
                text.load_password(encoded, offset, length)
                substitution_cost = self.decoder.decode_text(mode, word_end)
                if substitution_cost:
                    text.compute_features()
                    self._score_readings(substitution_cost, REWRITTEN | SUBSTITUTED)
        result.guesses = result.estimate
        if result.guesses < result.upper_bound:
            result.bound_kind = 0
        result.guesses = min(result.guesses, result.upper_bound)
        if self.site_head.size or self.site_attacker.is_enabled:
            return self._apply_overlay()
        return result

    def _score_readings(self, transformation_cost: int, flags: int) -> None:
        """Score the buffer's text, and again after each deobfuscation that applies."""
        deobfuscator = self.deobfuscator
        deobfuscator.reset_flags()
        self._score_reading(transformation_cost, flags)
        for stage in range(STAGE_COUNT):
            stage_cost = deobfuscator.deobfuscate_text(stage)
            if stage_cost:
                transformation_cost += stage_cost
                flags |= REWRITTEN | OBFUSCATED * deobfuscator.was_obfuscated
                self.text.compute_features()
                self._score_reading(transformation_cost, flags)

    def _score_reading(self, transformation_cost: int, flags: int) -> None:
        """Lower the result's guess number and upper bound to those of the buffer's text."""
        result, mixture = self.result, self.mixture
        cost = mixture.compute_cost(self.typed_length)
        style_cost = self.style.compute_cost()
        guesses = self.attackers.compute_guesses(cost, transformation_cost + style_cost)
        result.estimate = min(result.estimate, guesses)
        self._lower_upper_bound(transformation_cost, style_cost)
        if flags == 0:
            result.listed_cost, result.ngram_cost = mixture.listed_cost, mixture.ngram_cost
            result.lattice_cost = mixture.lattice_cost
        if cost + transformation_cost + style_cost < result.cost:
            result.cost = cost + transformation_cost + style_cost
            self._record_pieces(result, mixture.lattice, flags)
        if self.site_attacker.is_enabled and self.head_rank < 0:
            self._score_by_site(cost, transformation_cost + style_cost, flags)

    def _score_by_site(self, default_cost: int, transformation_cost: int, flags: int) -> None:
        result, attacker = self.site_result, self.site_attacker
        guesses = attacker.compute_guesses(default_cost, transformation_cost)
        if guesses < result.estimate:
            result.estimate, result.cost, result.listed_cost = guesses, attacker.cost, default_cost
            result.lattice_cost, result.ngram_cost = attacker.lattice_cost, attacker.ngram_cost
            has_path = attacker.lattice_cost < INFINITE_COST // 2
            self._record_pieces(
                result, attacker.lattice if has_path else self.mixture.lattice, flags
            )

    def _record_pieces(self, result: ScoreBuffer, lattice: Lattice, flags: int) -> None:
        """Copy the best path of the current reading to `result`."""
        text, is_listed = self.text, self.mixture.listed_cost <= self.mixture.lattice_cost
        personal_kind = 0 if is_listed else lattice.find_personal_kind()
        result.flags = flags | NON_LATIN * text.has_other_script
        result.is_personal = personal_kind != 0
        if self.deobfuscator.was_interleaved:  # its pieces are not contiguous as typed
            result.set_single_piece(self.typed_length, personal_kind or INTERLEAVED)
        elif is_listed:
            result.set_single_piece(self.typed_length, COMMON)
        else:
            lattice.backtrack_pieces(result)
            # A sentence about the user is weak for the name in it, not as a known phrase.
            start, end = text.origin[text.copy_start], text.origin[text.copy_end]
            result.relabel_piece(start, end, PHRASE, USER_INPUT)

    def _lower_upper_bound(self, transformation_cost: int, style_cost: int) -> None:
        result, upper_bound = self.result, self.upper_bound
        upper_bound.reset_searches(self.style.irregular_cost)
        self.mixture.matchers.update_upper_bound(upper_bound)
        upper_bound.add_search(0, compute_brute_force_cost(self.text, style_cost))
        guesses = convert_to_guesses(upper_bound.cost + transformation_cost)
        if guesses < result.upper_bound:
            result.upper_bound, result.bound_kind = guesses, upper_bound.kind

    def _apply_overlay(self) -> ScoreBuffer:
        """Combine the default's result with the site attacker's and with the head."""
        result, head = self.result, self.site_head
        limit, upper_bound = head.compute_limit(result.guesses), result.upper_bound
        if result.is_personal and not self.site_result.is_personal:  # keep the personal feedback
            result.guesses = min(result.guesses, head.delay_guesses(self.site_result.estimate))
        elif self.site_result.estimate < result.guesses:
            result = self.site_result
            result.guesses, result.bound_kind = result.estimate, 0
        elif self.site_result.estimate < INFINITE_COST:
            result.copy_costs(self.site_result)  # the builder fits the overlay to them
        # A targeted attack does not go through the site's head first.
        if self.head_rank >= 0 and not (result.is_personal and result.guesses <= self.head_rank):
            result.guesses, result.flags, result.bound_kind = self.head_rank, IN_HEAD, 0
            if not result.is_personal:
                result.set_single_piece(self.typed_length, COMMON)
        elif not result.is_personal:
            result.guesses = head.delay_guesses(result.guesses)
        result.guesses = min(result.guesses, limit)
        # An exhaustive search follows the head too.
        result.upper_bound = max(min(upper_bound, limit), result.guesses)
        return result
