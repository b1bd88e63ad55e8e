"""The settings of `pwdist serve` that each worker receives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from meter.policy import Policy
from meter.policy.policy import as_policy
from meter.web.access import Access
from pwdist.errors import SettingError

from .tokens import TokenSet


@dataclass(frozen=True, kw_only=True)
class ServiceSettings:
    """The validated options of `pwdist serve`.

    Attributes:
        access: The rate limit, proxy and CORS settings.
        policies: The policies by name, the default first. If empty, the meter's is named "default".
        tokens: The valid bearer tokens.
        with_page: Whether to serve the registration page.
        request_timeout: The timeout in seconds for a request's headers, and again for its body.
    """

    access: Access = field(default_factory=Access)
    policies: Mapping[str, Policy] = field(default_factory=dict)
    tokens: TokenSet = field(default_factory=TokenSet)
    with_page: bool = True
    request_timeout: float = 10


def load_named_policies(settings: Iterable[str]) -> dict[str, Policy]:
    """Load the policies of the `--policy` options.

    Args:
        settings: Preset names and paths of TOML files.

    Returns:
        The policies in the given order, by preset name or file stem.

    Raises:
        SettingError: Two policies have the same name, or one is invalid.
    """
    policies: dict[str, Policy] = {}
    for setting in settings:
        name = Path(setting).stem
        if name in policies:
            raise SettingError(f"Two policies are named {name}. Rename one of the files.")
        policies[name] = as_policy(setting)
    return policies
