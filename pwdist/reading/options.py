"""The reader's options and their validation."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from pwdist.errors import SettingError

FORMATS = ("list", "uniq", "csv", "spectrum", "counts", "digests", "ranked", "parquet")

MIN_MEMORY_BYTES = 500 * 10**6
_UNITS = {"m": 10**6, "g": 10**9, "t": 10**12, "mi": 2**20, "gi": 2**30, "ti": 2**40}


def parse_byte_size(text: str) -> int:
    """Return the bytes in a size such as "2GB" or "1.5 GiB", or 0 if `text` is malformed."""
    size = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mgt]i?)b?", str(text).lower())
    return int(float(size[1]) * _UNITS[size[2]]) if size else 0


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keyword arguments of `read_corpus`, which documents them.

    Raises:
        SettingError: An option is invalid, or conflicts with another.
    """

    format: str | None = None
    encoding: str | None = None
    password_column: str | int | None = None
    count_column: str | int | None = None
    quotes: bool = True
    skip: Collection[str] = ()
    keep_doubtful: bool = False
    public: bool = False
    keep_passwords: bool = True
    memory_limit: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise SettingError(f"format must be one of {', '.join(FORMATS)}, got {self.format!r}.")
        if self.memory_limit is not None and parse_byte_size(self.memory_limit) < MIN_MEMORY_BYTES:
            raise SettingError(
                f"The memory limit must be a size of 500MB or more, got {self.memory_limit!r}."
            )
        if self.columns and self.format in ("list", "uniq"):
            raise SettingError(f"The {self.format} format has no columns to choose from.")
        if self.public and self.format != "ranked":
            raise SettingError("--public is for a ranked list. Counts show what is popular.")
        try:
            "\n".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise SettingError(
                f"The encoding {self.encoding!r} is unknown. Try cp1252, latin-1 or utf-16."
            ) from None

    @property
    def columns(self) -> dict[str, str]:
        """The columns that the caller chose, by role."""
        chosen = {"password": self.password_column, "count": self.count_column}
        return {role: str(column) for role, column in chosen.items() if column is not None}
