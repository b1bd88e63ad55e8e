"""Loads the kernel's shared library, and binds kernel methods to its functions."""

import ctypes
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from meter.native.digest import KERNEL_SOURCES, SOURCE_ROOT, compute_source_digest
from meter.native.records import Records
from pwdist.errors import PwdistError, PwdistWarning

Method = TypeVar("Method", bound=Callable[..., int])

_STALE_MESSAGE = (
    "The kernel's source has changed since it was compiled. Run: python -m meter.building.kernel"
)


class NativeLibraryError(PwdistError):
    """The kernel's shared library is missing or cannot be loaded."""


class StaleLibraryError(NativeLibraryError):
    """A source checkout has no shared library for its current source."""


@cache
def get_library_stem() -> Path:
    """Return the library's path with no suffix.

    It contains the source's digest, because a library of other source would misread every record.
    """
    return Path(__file__).with_name(f"kernel-{compute_source_digest(*KERNEL_SOURCES)}")


def get_library_path() -> Path:
    """Return the path of the shared library for the current source."""
    return get_library_stem().with_suffix(".so")


def get_webassembly_path() -> Path:
    """Return the path of the WebAssembly module for the current source."""
    return get_library_stem().with_suffix(".wasm")


def get_symbol_name(method: Any) -> str:
    """Return the name under which the library exports the bound kernel `method`."""
    return f"pwdist_{type(method.__self__).__name__}_{method.__name__}"


class _LazyCode:
    """Loads the library on first access, so that the build can import kernels before it exists."""

    def __get__(self, _instance: object, _owner: type) -> NativeLibrary | None:
        try:
            return load_library()
        except StaleLibraryError as error:
            warnings.warn(f"Scoring as plain Python. {error}", PwdistWarning, stacklevel=1)
            return None


class NativeLibrary:
    """The kernel's shared library, loaded into this process.

    Attributes:
        loaded: The result of `load_library`, or None in a checkout whose kernel source was edited.
    """

    loaded = _LazyCode()

    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))

    def bind(
        self, method: Method, *, is_long: bool = False, records: Records | None = None
    ) -> Method:
        """Return the native function that corresponds to a bound kernel method.

        Args:
            method: A bound method that `meter.building.kernel` exports.
            is_long: Whether a call releases the GIL.
            records: Existing records that include the method's object. Methods that are bound to
                the same records share their int attributes.
        """
        instance = cast(Any, method).__self__
        records = records or Records(instance)
        address = records.get_address(instance)
        prototype = (ctypes.CFUNCTYPE if is_long else ctypes.PYFUNCTYPE)(ctypes.c_int64)
        function = prototype((get_symbol_name(method), self._library))
        call = partial(function, ctypes.byref(ctypes.c_char.from_address(address)))
        vars(call)["records"] = records
        return cast(Method, call)


@cache
def load_library() -> NativeLibrary:
    """Load the shared library, once in a process.

    Raises:
        NativeLibraryError: The library is missing, corrupt, or built for another platform.
    """
    path = get_library_path()
    try:
        return NativeLibrary(path)
    except OSError as error:
        if not path.exists() and (SOURCE_ROOT / "pyproject.toml").exists():
            raise StaleLibraryError(_STALE_MESSAGE) from None
        raise NativeLibraryError(
            f"Cannot load pwdist's native library ({error}). Reinstall pwdist on this platform."
        ) from error


def read_webassembly() -> bytes:
    """Read the kernel's WebAssembly module.

    Raises:
        NativeLibraryError: The module is missing or unreadable.
    """
    try:
        return get_webassembly_path().read_bytes()
    except OSError as error:
        raise NativeLibraryError(
            f"Cannot read pwdist's WebAssembly kernel ({error}). Reinstall pwdist, or in a "
            "checkout run: python -m meter.building.kernel"
        ) from error


def describe_kernel() -> str:
    """Return which kernel is in use, for `pwdist --version`."""
    return "native kernel" if NativeLibrary.loaded else "plain Python kernel"
