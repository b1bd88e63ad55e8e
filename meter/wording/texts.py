"""The English source of every end-user message. The feedback texts are in `meter.feedback`.

The keys are stable. The English text is the catalogues' msgid, so a change here requires
scripts/update_catalogues.py and new translations.
"""

from meter.feedback import MESSAGES

CONTEXT_END = "\x04"  # gettext's separator between a msgctxt and its msgid

REASONS = {
    **MESSAGES,
    # Replaces the text of `user_input` if the old password alone causes that feedback.
    "old_password": ("It is based on your earlier password.", MESSAGES["edited"][1]),
}
LIMITS = {
    "password_too_long": "This password is too long.",
    "user_input_too_long": "Another field is too long for the password to be checked against it.",
    "too_many_user_inputs": "There are too many fields for the password to be checked against.",
}
WIDGET = {
    "label": "Password strength",
    "refused": "not accepted",
    "pending": "Checking…",
    "unavailable": "The strength check is not available just now.",
    "unconfirmed": "The server could not confirm this rating just now.",
    **LIMITS,
}
SCORES = tuple(
    f"password strength{CONTEXT_END}{name}"
    for name in ("Very weak", "Weak", "Fair", "Strong", "Very strong")
)
SUBMIT = {
    "help": (
        "Your password must have at least {min_length} characters and be hard to guess. "
        "A few unrelated words work well."
    ),
    "unchanged": "It is your current password. Choose a new one.",
    "change_advised": "Your password no longer meets this site's rules. Please choose a new one.",
}
PAGE = {
    "page_tagline": "Password strength, learned from a site’s own users",
    "page_title": "Create an account",
    "page_title_refused": "Password refused",
    "page_name": "Name",
    "page_email": "Email",
    "page_password": "Password",
    "page_min_length": "{min_length} characters or more",
    "page_show": "Show",
    "page_hide": "Hide",
    "page_submit": "Create account",
    "page_note": "A demonstration: nothing is stored or logged.",
    "page_scoring": "Check while typing",
    "page_scoring_server": "On the server",
    "page_scoring_local": "In the browser",
    # The outcome of a submit.
    "page_refused": "The server refused that password.",
    "page_accepted": "The server accepted that password.",
    "page_accepted_by_name": "The server accepted that password, {name}.",
    "page_nothing_stored": "No account was made, and nothing was stored.",
    "page_unchecked": "The server did not check that password.",
    "page_rate_limited": "There have been too many tries. Try again in {seconds} s.",
    "page_body_too_large": "The form was too large. Try a shorter password.",
    # The attacker's view.
    "page_view": "What an attacker sees",
    "page_pieces": "The pieces of the password",
    "page_no_pieces": "Type a password to see it taken apart.",
    "page_guesses": "Guesses needed",
    "page_share": "Accounts that fall sooner",
    "page_share_about": "about {share}",
    "page_share_over": "over {share}",
    "page_online": "At the login form",
    "page_online_rate": "100 guesses an hour",
    "page_slow_hash": "From a stolen slow hash",
    "page_slow_hash_rate": "10,000 a second",
    "page_fast_hash": "From a stolen fast hash",
    "page_fast_hash_rate": "10 billion a second",
    "page_instant": "under a second",
    "page_centuries": "centuries",
}
# The page displays any other kind of piece by its identifier.
KINDS = {
    "kind_common": "common password",
    "kind_known_password": "leaked password",
    "kind_edited": "edited password",
    "kind_word": "word",
    "kind_name": "name",
    "kind_famous": "well-known name",
    "kind_phrase": "phrase",
    "kind_reversed": "backwards",
    "kind_series": "series",
    "kind_number": "number",
    "kind_year": "year",
    "kind_date": "date",
    "kind_keyboard": "keyboard",
    "kind_sequence": "sequence",
    "kind_interleaved": "interleaved",
    "kind_repeat": "repeat",
    "kind_few_keys": "few keys",
    "kind_letters": "letters",
    "kind_digits": "digits",
    "kind_symbols": "symbols",
    "kind_other_script": "other characters",
    "kind_user_input": "your details",
    "kind_site_word": "site word",
}

TEXTS: dict[str, tuple[str, ...]] = {
    **REASONS,
    **{key: (text,) for key, text in (WIDGET | SUBMIT | PAGE | KINDS).items()},
    "scores": SCORES,
}
"""Each key's parts: one text, a reason and its advice, or the five scores."""

SINGULARS = {
    text: text.replace("_length} characters", "_length} character")
    for parts in TEXTS.values()
    for text in parts
    if "_length} characters" in text
}
"""Maps each text that has plural forms to its English singular."""
