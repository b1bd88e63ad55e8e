"""Reading a policy's TOML file, and the lists that it names."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from meter.blocklist import Blocklist, ListSetting, read_entries
from pwdist.errors import SettingError

_SETTINGS_BY_FILE_KEY = {
    "blocklist_file": "blocklist",
    "site_words_file": "site_words",
    "word_list_file": "word_list",
}
"""Each key that names a file, and the setting to which the file's lines are added."""

FILE_KEYS = *_SETTINGS_BY_FILE_KEY, "breaches_file"


def read_toml(path: Path) -> dict[str, Any]:
    """Return the settings in the policy file at `path`.

    Raises:
        SettingError: The file can't be read, or is not TOML in UTF-8.
    """
    try:
        # A UnicodeError holds the file's text, so it must not be the context of ours.
        with suppress(UnicodeError):
            if "\0" not in (text := path.read_text("utf-8-sig")):
                return tomllib.loads(text)
    except OSError as error:
        raise SettingError(f"Can't read the policy file {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"This is not valid TOML: {error}.") from None
    raise SettingError(f"Can't read the policy file {path}: it is not UTF-8 text. Save it as that.")


def resolve_file_settings(settings: Mapping[str, Any], directory: Path) -> dict[str, Any]:
    """Convert a policy's settings to arguments of `Policy`, and read the lists that they name.

    Args:
        settings: The settings, which may include `FILE_KEYS`.
        directory: The base of relative paths.

    Raises:
        SettingError: A path is invalid, a list can't be read, or two settings conflict.
    """
    arguments = {name: value for name, value in settings.items() if name not in FILE_KEYS}
    for key, name in _SETTINGS_BY_FILE_KEY.items():
        if settings.get(key) is not None:
            inline, path = arguments.get(name, ()), _resolve_path(settings, key, directory)
            if name == "blocklist":
                arguments[name] = Blocklist.from_sources(
                    Blocklist.from_sources(inline), path, setting=key
                )
            else:
                arguments[name] = (*read_words(inline, name), *read_words(path, key))
    if settings.get("breaches_file") is not None:
        if settings.get("breaches") is not None:
            raise SettingError("Give breaches or breaches_file, but not both.")
        arguments["breaches"] = _resolve_path(settings, "breaches_file", directory)
    elif isinstance(settings.get("breaches"), str):
        arguments["breaches"] = _resolve_path(settings, "breaches", directory)
    return arguments


def read_words(source: ListSetting, setting: str) -> tuple[str, ...]:
    """Return the words of a `site_words` or `word_list` setting.

    Args:
        source: A path, an open file or lines, in which `#` begins a comment. A tuple, which is
            what this returns, and a list of `site_words` hold literal words instead.
        setting: The setting's name.

    Raises:
        InputError: `source` is one `str`, or is not iterable.
        SettingError: `source` can't be read as a list.
    """
    if isinstance(source, tuple) or (isinstance(source, list) and setting == "site_words"):
        return tuple(source)
    words = (entry.strip() for entry in chain.from_iterable(read_entries(source, setting)))
    return tuple(word for word in words if word and not word.startswith("#"))


def _resolve_path(settings: Mapping[str, Any], key: str, directory: Path) -> Path:
    if not isinstance(settings[key], str | PathLike):
        raise SettingError(f"{key} must be a file's path, got {type(settings[key]).__name__}.")
    return directory / Path(settings[key]).expanduser()
