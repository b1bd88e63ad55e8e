"""A deferred meter configuration, for settings that are parsed before the model is loaded."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import meter  # its attributes are imported lazily, so --help does not import numpy
from meter.policy.policy import BreachSetting, PolicySetting
from pwdist.errors import SettingError


@dataclass(frozen=True)
class MeterSource:
    """The arguments from which a meter is loaded.

    Attributes:
        model: The path of a model file, or None for the default model.
        site_words: Site words to add to those of the model.
        policy: A policy, or a setting that names one.
        breaches: A breach file, or None for the policy's.
    """

    model: str | os.PathLike[str] | None = None
    site_words: Sequence[str] = ()
    policy: PolicySetting = "default"
    breaches: BreachSetting = None

    def load_meter(self) -> meter.Meter:
        """Load the model and return a new meter.

        Raises:
            PwdistError: A setting or the model file is invalid.
        """
        words, policy, breaches = self.site_words, self.policy, self.breaches
        if self.model is None:
            return meter.Meter.default(site_words=words, policy=policy, breaches=breaches)
        if not isinstance(self.model, str | os.PathLike):
            raise SettingError(f"model must be the path of a model file, got {self.model!r}.")
        return meter.Meter.load(self.model, site_words=words, policy=policy, breaches=breaches)


@cache
def get_default_meter() -> meter.Meter:
    """Return the process-wide meter for callers that configure none."""
    return MeterSource().load_meter()


def as_names(setting: object, name: str) -> tuple[str, ...]:
    """Convert a list setting to a tuple.

    Args:
        setting: An iterable of str, a comma- or space-separated str, or None for no items.
        name: The setting's name, for the error message.

    Raises:
        SettingError: `setting` has another type, or an item is not a str.
    """
    if isinstance(setting, str):
        return tuple(setting.replace(",", " ").split())
    if setting is None:
        return ()
    if isinstance(setting, Iterable):
        names = tuple(setting)
        if all(isinstance(item, str) for item in names):
            return names
    raise SettingError(f"{name} must be a list of str.")
