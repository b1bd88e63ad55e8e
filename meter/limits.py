"""Input limits, and Unicode normalization of passwords and user inputs."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from unicodedata import normalize

from meter.errors import InputError

MAX_PASSWORD_LENGTH = 1024  # in code points
MAX_USER_INPUTS = 64

# NFC expands one code point to at most three, and composes at most four into one.
MAX_NORMALIZED_LENGTH = 3 * MAX_PASSWORD_LENGTH
_MAX_DECOMPOSED_LENGTH = 4 * MAX_PASSWORD_LENGTH


def normalize_text(text: str, name: str = "password") -> str:
    """Return `text` in NFC.

    Args:
        text: At most `MAX_PASSWORD_LENGTH` code points, before or after normalization.
        name: The kind of input, for the error's code and message.

    Raises:
        InputError: `text` is not a str, or is too long.
    """
    if not isinstance(text, str):
        raise InputError("not_text", f"A {name} must be a str, not {type(text).__name__}.")
    if len(text) <= _MAX_DECOMPOSED_LENGTH:
        normalized = normalize("NFC", text)
        if len(text) <= MAX_PASSWORD_LENGTH or len(normalized) <= MAX_PASSWORD_LENGTH:
            return normalized
    raise InputError(
        f"{name.replace(' ', '_')}_too_long",
        f"A {name} can have at most {MAX_PASSWORD_LENGTH:,} characters.",
    )


def normalize_passwords(passwords: Iterable[str]) -> list[str]:
    """Return each password in NFC.

    Args:
        passwords: Each is subject to the limit of `normalize_text`.

    Raises:
        InputError: A password is not a str, or is too long. `index` identifies it.
    """
    texts = list(require_iterable(passwords, "passwords"))
    with suppress(TypeError):
        if max(map(len, texts), default=0) <= MAX_PASSWORD_LENGTH:
            return list(map(partial(normalize, "NFC"), texts))
    normalized: list[str] = []
    try:
        normalized.extend(map(normalize_text, texts))
    except InputError as error:
        index = len(normalized)
        raise InputError(error.code, f"passwords[{index}]: {error}", index) from None
    return normalized


def require_iterable[Item](values: Iterable[Item], name: str) -> Iterable[Item]:
    """Return `values` unchanged if it is an iterable other than a string.

    Args:
        values: The argument to validate. A string would be iterated by character.
        name: The parameter's name, for the error message.

    Raises:
        InputError: `values` is a str or bytes, or is not iterable.
    """
    if isinstance(values, (str, bytes)) or not hasattr(values, "__iter__"):
        raise InputError("not_text", f"{name} must be a list of str, not {type(values).__name__}.")
    return values


def join_user_inputs(user_inputs: Iterable[str]) -> str:
    """Concatenate the NFC forms of the user inputs, each terminated by NUL.

    Args:
        user_inputs: At most `MAX_USER_INPUTS` strings.

    Raises:
        InputError: There are too many inputs, or one is not a str or is too long.
    """
    inputs = list(islice(require_iterable(user_inputs, "user_inputs"), MAX_USER_INPUTS + 1))
    if len(inputs) > MAX_USER_INPUTS:
        raise InputError(
            "too_many_user_inputs", f"There can be at most {MAX_USER_INPUTS} user inputs."
        )
    try:
        joined = "\0".join([*inputs, ""])
        if len(joined) <= MAX_PASSWORD_LENGTH and joined.isascii():
            return joined
    except TypeError:
        pass  # normalize_text raises the InputError below
    return "".join(
        [normalize_text(text, "user input")[:MAX_PASSWORD_LENGTH] + "\0" for text in inputs]
    )
