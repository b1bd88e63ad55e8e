"""The `Policy` class, its presets and the validation of its settings."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, Self, cast
from unicodedata import normalize
from urllib.parse import urlsplit

from meter.blocklist import Blocklist, ListSetting
from meter.errors import BreachFileError, InputError
from meter.limits import MAX_PASSWORD_LENGTH, normalize_text
from meter.policy.file import FILE_KEYS, read_toml, read_words, resolve_file_settings
from meter.wording.overrides import as_overrides
from pwdist.errors import SettingError

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "nist": {"min_length": 15},  # SP 800-63B-4, for a password with no second factor
    "high-value": {"min_length": 12, "min_guesses": 1e10},
}

RANGE_URL = "https://api.pwnedpasswords.com/range"

_MAX_PASSWORD_BYTES = 4 * MAX_PASSWORD_LENGTH

type BreachSetting = str | os.PathLike[str] | None
"""A breach file's path, or `Breaches`."""


class AttackRates(NamedTuple):
    """Guesses per second in four attack scenarios. The names are zxcvbn's.

    Attributes:
        online_throttling_100_per_hour: A rate-limited login form.
        online_no_throttling_10_per_second: A login form without a rate limit.
        offline_slow_hashing_1e4_per_second: Stolen slow hashes, such as bcrypt's.
        offline_fast_hashing_1e10_per_second: Stolen fast hashes, such as SHA-1's.
    """

    online_throttling_100_per_hour: float = 100 / 3600
    online_no_throttling_10_per_second: float = 10
    offline_slow_hashing_1e4_per_second: float = 1e4
    offline_fast_hashing_1e10_per_second: float = 1e10


@dataclass(frozen=True)
class Policy:
    """The requirements for an acceptable password. There are no composition rules.

    Attributes:
        min_length: The minimum number of characters.
        max_length: The maximum number of characters.
        max_bytes: The maximum UTF-8 size, both as typed and in NFC. bcrypt needs 72.
        min_guesses: The minimum guess number.
        min_cracked_share: The share of the site's accounts, from 0 to 1, that an optimal attacker
            must crack before the password.
        blocklist: Passwords to refuse in any case or width: lines, a path or an open file.
        site_words: Words that an attacker of this site tries first, such as its name.
        word_list: Further vocabulary that such an attacker knows.
        refuse_context_words: Refuse any password that contains a site word or part of a user input.
        breaches: A breach file's path, or `Breaches`.
        min_breach_count: The breach count from which a file or the range API refuses a password.
        range_api: On a submit, query Have I Been Pwned, or the mirror at this URL.
        range_api_timeout: The timeout in seconds for one password's range requests.
        range_api_required: Refuse a submit as `range_api_unavailable` if the range API fails.
        attack_rates: The guess rates for crack time estimates.
        messages: Message overrides by language and key: `{"de": {"too_short": "Zu kurz."}}`.

    Raises:
        SettingError: A setting is invalid.
        BreachFileError: The breach file is unreadable or corrupt.
    """

    _: KW_ONLY
    min_length: int = 8
    max_length: int | None = field(default=None, repr=False)
    max_bytes: int | None = field(default=None, repr=False)
    min_guesses: float = 1e8
    min_cracked_share: float | None = None
    blocklist: ListSetting | Blocklist = field(default=(), repr=False)
    site_words: Sequence[str] = field(default=(), repr=False)
    word_list: Sequence[str] = field(default=(), repr=False)
    refuse_context_words: bool = field(default=False, repr=False)
    breaches: BreachSetting = field(default=None, repr=False)
    min_breach_count: int = field(default=1, repr=False)
    range_api: bool | str = field(default=False, repr=False)
    range_api_timeout: float = field(default=2, repr=False)
    range_api_required: bool = field(default=False, repr=False)
    attack_rates: AttackRates = field(default=AttackRates(), repr=False)
    messages: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        _require_number("min_length", self.min_length, 0, MAX_PASSWORD_LENGTH)
        if self.max_length is not None:
            _require_number("max_length", self.max_length, self.min_length, MAX_PASSWORD_LENGTH)
        if self.max_bytes is not None:
            _require_number(
                "max_bytes", self.max_bytes, max(self.min_length, 1), _MAX_PASSWORD_BYTES
            )
        _require_number("min_breach_count", self.min_breach_count, 1, 1e15)
        _require_number("min_guesses", self.min_guesses, 1, 1e300)
        if self.min_cracked_share is not None:
            _require_number("min_cracked_share", self.min_cracked_share, 0, 1)
        for name in "refuse_context_words", "range_api_required":
            if not isinstance(getattr(self, name), bool):
                raise SettingError(
                    f"{name} must be true or false, without quotes, got {getattr(self, name)!r}."
                )
        if not isinstance(self.range_api, bool) and not _is_plain_url(self.range_api):
            raise SettingError("range_api must be true or false, or a mirror's http(s) URL.")
        if self.range_api_required and not self.range_api:
            raise SettingError("range_api_required needs range_api: true, or a mirror's URL.")
        _require_number("range_api_timeout", self.range_api_timeout, 0.01, 60)
        if self.breaches is not None:
            from meter.policy.breaches.file import as_breaches  # `--help` must not import numpy

            vars(self).update(breaches=as_breaches(self.breaches))
        blocklist = self.blocklist
        vars(self).update(
            min_length=math.ceil(self.min_length),  # messages would say "12.0 characters"
            max_length=self.max_length and int(self.max_length),
            max_bytes=self.max_bytes and int(self.max_bytes),
            min_breach_count=math.ceil(self.min_breach_count),
            blocklist=blocklist
            if isinstance(blocklist, Blocklist)
            else Blocklist.from_sources(blocklist),
            site_words=_as_words(self.site_words, "site_words"),
            word_list=_as_words(self.word_list, "word_list"),
            attack_rates=_as_attack_rates(self.attack_rates),
            messages=as_overrides(self.messages),
        )

    @classmethod
    def preset(cls, name: str, /, **changes: Any) -> Self:
        """Return a named policy.

        Args:
            name: "default", "nist" (15 characters) or "high-value" (12, and 10^10 guesses).
            changes: Settings that override the preset's.

        Raises:
            SettingError: `name` is unknown, or a setting is invalid.
        """
        return cls._from_settings({**changes, "preset": name}, Path())

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Read a policy from a TOML file.

        Args:
            path: The file. Paths in it are relative to its directory.

        Raises:
            SettingError: A file can't be read, or a setting is invalid. The message names `path`.
        """
        try:
            return cls._from_settings(read_toml(Path(path)), Path(path).parent)
        except (SettingError, InputError, BreachFileError) as error:
            prefix = "" if os.fspath(path) in str(error) else f"{os.fspath(path)}: "
            raise SettingError(f"{prefix}{error}") from None

    @classmethod
    def _from_settings(cls, settings: Mapping[str, Any], directory: Path) -> Self:
        known = ["preset", *(item.name for item in fields(cls)), *FILE_KEYS]
        if unknown := [str(name) for name in settings if name not in known]:
            hint = "".join(f" Did you mean {x}?" for x in get_close_matches(unknown[0], known, 1))
            raise SettingError(f"A policy has no setting named {unknown[0]}.{hint}")
        arguments = resolve_file_settings(settings, directory)
        preset = str(arguments.pop("preset", "default"))
        if preset not in PRESETS:
            raise SettingError(f"There is no preset {preset}. Choose from: {', '.join(PRESETS)}.")
        return cls(**PRESETS[preset] | arguments)

    @property
    def range_url(self) -> str | None:
        """The base URL of the range API, or None if it is disabled."""
        if isinstance(self.range_api, str):
            return self.range_api
        return RANGE_URL if self.range_api else None

    def exceeds_max_bytes(self, password: str) -> bool:
        """Test `max_bytes` against both forms that a host may hash: as given, and NFC.

        Args:
            password: The password, in any Unicode form.

        Returns:
            Whether either form has more UTF-8 bytes than `max_bytes`. False if that is not set.
        """
        return self.max_bytes is not None and any(
            len(form.encode("utf-8", "surrogatepass")) > self.max_bytes
            for form in (password, normalize("NFC", password))
        )

    def blocks(self, password: str) -> bool:
        """Return whether `password` is in `blocklist`, in any case or width."""
        return password in cast(Blocklist, self.blocklist)


type PolicySetting = Policy | str | os.PathLike[str] | Mapping[str, Any] | None


def as_policy(setting: PolicySetting) -> Policy:
    """Convert a `policy` setting to a `Policy`.

    Args:
        setting: A preset's name, a file's path, a dict of settings, a `Policy`, or None for the
            default policy.

    Raises:
        SettingError: `setting` is invalid.
    """
    if isinstance(setting, Policy):
        return setting
    if setting is None or isinstance(setting, Mapping):
        return Policy._from_settings(setting or {}, Path())
    if not isinstance(setting, str | os.PathLike):
        raise SettingError("policy must be a preset's name, a file's path, a dict or a Policy.")
    if isinstance(setting, str) and setting in PRESETS:
        return Policy.preset(setting)
    if not Path(setting).exists():
        presets = ", ".join(PRESETS)
        raise SettingError(f"The policy {setting} is neither a file nor a preset ({presets}).")
    return Policy.from_file(setting)


def _as_words(words: Iterable[str], name: str) -> tuple[str, ...]:
    try:
        return tuple(map(normalize_text, read_words(words, name)))
    except InputError:
        limit = f"{MAX_PASSWORD_LENGTH:,} characters"
        raise SettingError(f"{name} must be a list of str, each of {limit} at most.") from None


def _as_attack_rates(value: Any) -> AttackRates:
    try:
        rates = AttackRates(**value) if isinstance(value, Mapping) else AttackRates(*value)
    except TypeError:
        names = AttackRates._fields
        unknown = [x for x in value if x not in names] if isinstance(value, Mapping) else []
        cause = f"has no key {unknown[0]}" if unknown else "must be a dict"
        raise SettingError(f"attack_rates {cause}. Its keys are: {', '.join(names)}.") from None
    for name, rate in rates._asdict().items():
        _require_number(name, rate, 1e-6, math.inf)
    return rates


def _is_plain_url(value: object) -> bool:
    try:
        url = urlsplit(str(value))
        has_http_host = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        return False
    return bool(has_http_host) and not (url.query or url.fragment or url.username)


def _require_number(name: str, value: Any, minimum: float, maximum: float) -> None:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or not minimum <= value <= maximum:
        raise SettingError(
            f"{name} must be a number from {minimum:g} to {maximum:g}, got {value!r}."
        )
