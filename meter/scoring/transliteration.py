"""ASCII transliteration of user inputs."""

from meter.limits import MAX_PASSWORD_LENGTH, MAX_USER_INPUTS

_ALTERNATIVE_SPELLINGS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "х": "h"}
)
MAX_NAME_LENGTH = 100
MAX_NAME_COUNT = 8
MAX_INPUTS_LENGTH = (
    MAX_USER_INPUTS * (MAX_PASSWORD_LENGTH + 1) + MAX_NAME_COUNT * 2 * MAX_NAME_LENGTH
)


def append_transliterations(inputs: str) -> str:
    """Append ASCII forms of the non-ASCII user inputs: Jürgen as Juergen, Зоя as Zoya.

    Args:
        inputs: The concatenated user inputs, each NUL-terminated.

    Returns:
        `inputs`, followed by the NUL-terminated transliterations.
    """
    names = [text[:MAX_NAME_LENGTH] for text in inputs.split("\0") if not text.isascii()]
    spellings = dict.fromkeys(
        spelling[: MAX_NAME_LENGTH - 1] + "\0"
        for name in names[:MAX_NAME_COUNT]
        for spelling in transliterate_name(name)
    )
    return inputs + "".join(spellings)


def transliterate_name(name: str) -> list[str]:
    """Spell a name in ASCII. Each character is spelled independently of the others.

    Args:
        name: Any text.

    Returns:
        Its usual spelling and its alternative one.
    """
    from anyascii import anyascii  # deferred for start-up time

    forms = name, name.lower().translate(_ALTERNATIVE_SPELLINGS)
    return [anyascii(form).replace("'", "") for form in forms]
