"""The start-up test of code that depends on another library's private parts."""

from collections.abc import Callable

from pwdist.errors import PwdistError


class IncompatibleLibraryError(PwdistError, RuntimeError):
    """The installed version of a framework does not behave as its adapter requires."""


def run_self_test(library: str, version: str, is_compatible: Callable[[], bool]) -> None:
    """Run an adapter's self-test.

    Args:
        library: The framework's name, for the error message.
        version: The framework's installed version.
        is_compatible: Returns whether the framework behaves as required. It uses no real password.

    Raises:
        IncompatibleLibraryError: `is_compatible` returned False or raised.
    """
    message = (
        f"pwdist's self-test failed with {library} {version}, so passwords could be accepted "
        f"unchecked or shown in errors. Upgrade pwdist, or install another version of {library}."
    )
    try:
        has_passed = is_compatible()
    except Exception as error:
        raise IncompatibleLibraryError(message) from error
    if not has_passed:
        raise IncompatibleLibraryError(message)
