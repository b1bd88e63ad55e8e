"""Progress bars: on standard error, and only on a terminal."""

from threading import RLock
from typing import Any

from tqdm import tqdm


class _ProgressBar(tqdm):  # type: ignore[type-arg]
    """A subclass, so that setting its lock does not affect the host program's bars."""


# tqdm's default is a multiprocessing lock. Unless the start method is fork, creating one starts a
# resource tracker process, and it fixes the start method for the whole program.
_ProgressBar.set_lock(RLock())


def create_progress_bar(
    label: str, total: float | None, *, show: bool = True, **options: Any
) -> tqdm[Any]:
    """Create a progress bar that appears after 0.5 seconds and is erased on completion.

    Args:
        label: The text before the bar.
        total: The number of steps, or None if unknown.
        show: False disables the bar.
        **options: Further arguments for `tqdm`.

    Returns:
        The bar, which is a context manager.
    """
    return _ProgressBar(
        desc=label, total=total, disable=None if show else True, delay=0.5, leave=False, **options
    )
