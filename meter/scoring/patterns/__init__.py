"""The matchers. To add one, subclass `Matcher` in a new module and list it in `_MATCHER_NAMES`."""

from pkgutil import resolve_name

from meter.scoring.patterns.matcher import Matcher

# When two pieces have equal cost, the earlier matcher's piece is reported.
_MATCHER_NAMES = (
    "edit_distance_matcher:EditDistanceMatcher",
    "dictionary_matcher:DictionaryMatcher",
    "character_run_matcher:CharacterRunMatcher",
    "date_matcher:DateMatcher",
    "keyboard_matcher:KeyboardMatcher",
    "sequence_matcher:SequenceMatcher",
    "small_alphabet_matcher:SmallAlphabetMatcher",
    "repeat_matcher:RepeatMatcher",
    "short_name_matcher:ShortNameMatcher",
    "interleaved_sequence_matcher:InterleavedSequenceMatcher",
    "known_password_matcher:KnownPasswordMatcher",
    "trigram_phrase_matcher:TrigramPhraseMatcher",
    "unigram_phrase_matcher:UnigramPhraseMatcher",
)
MATCHERS: list[type[Matcher]] = [resolve_name(f"{__name__}.{name}") for name in _MATCHER_NAMES]
