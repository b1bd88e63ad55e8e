"""The exception hierarchy. No message contains a password."""

from collections.abc import Iterator
from contextlib import contextmanager


class PwdistError(Exception):
    """An error that the caller can correct. Its one-line message says how."""


class CorpusError(PwdistError, ValueError):
    """The corpus cannot be parsed."""


class FitError(PwdistError, ValueError):
    """The corpus was read, but no law can be fitted to it."""


class SettingError(PwdistError, ValueError):
    """An argument or a setting is out of range."""


class MissingExtraError(PwdistError, ImportError):
    """An optional dependency is not installed."""


class PwdistWarning(UserWarning):
    """A result was computed, but the input or the installation is suspect."""


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an extra, so that a missing package names its install command.

    Args:
        extra: The extra's name. `full` is the dependencies that pwdist has and pwdist-slim lacks.

    Raises:
        MissingExtraError: An import in the block raised `ModuleNotFoundError`.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        from importlib.metadata import distributions  # deferred: slow to import

        installed = "pwdist-slim" if [*distributions(name="pwdist-slim")] else "pwdist"
        package = str(error.name).partition(".")[0]
        raise MissingExtraError(
            f"{package} is not installed. Run: pip install '{installed}[{extra}]'", name=error.name
        ) from error
