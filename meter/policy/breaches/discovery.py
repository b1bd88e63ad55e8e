"""Listing the files of a breach source, which may be a directory tree of ranges."""

import os
import re
from collections.abc import Iterator

from meter.policy.breaches.file import PREFIX_DIGITS
from pwdist.reading.lines import NOT_A_SHARD

_PREFIX = f"([0-9a-f]{{{PREFIX_DIGITS}}})"

match_range_name = re.compile(rf"{_PREFIX}(\.txt)?(\.(gz|zst|bz2|xz))?", re.I).fullmatch
_match_metadata_name = re.compile(
    rf"{_PREFIX}\.(.*\.)?(meta|etag)|(sha1|ntlm)\.index", re.I
).fullmatch


def list_source_files(directory: str, ignored: list[str]) -> Iterator[str]:
    """Yield the path of each data file under `directory`, in sorted order.

    Paths are strings, because a million `Path` objects take half a gigabyte.

    Args:
        directory: The root of the tree.
        ignored: Receives the paths of the other entries: a downloader's metadata, documentation,
            and whatever else is in a directory that holds mostly ranges.
    """
    names, subdirectories = [], set()
    with os.scandir(directory) as entries:
        for entry in entries:
            if _match_metadata_name(entry.name) or NOT_A_SHARD.fullmatch(entry.name):
                ignored.append(entry.path)
                continue
            names.append(entry.name)
            if entry.is_dir():
                subdirectories.add(entry.name)
    holds_ranges = 2 * sum(map(bool, map(match_range_name, names))) > len(names)
    for name in sorted(names):
        path = f"{directory}{os.sep}{name}"
        if holds_ranges and not match_range_name(name):
            ignored.append(path)
        elif name in subdirectories:
            yield from list_source_files(path, ignored)
        else:
            yield path
