"""Reads and writes model files, and migrates those of earlier formats."""

import math
import os
from functools import cache

import numpy as np

from meter.errors import ModelError
from meter.model.characters import FOLDED_MASK, NGRAM_ALPHABET_SIZE
from meter.model.dominant import build_dominant_array
from meter.model.file import DEFAULT_PATH, Arrays, read_arrays, write_arrays
from meter.model.schema import (
    CONTEXT_COUNT,
    COST_TABLE_FIELDS,
    EDITPSM,
    FIELDS,
    MATCHER_TABLE_FIELDS,
    NO_OBSERVED_RANKS,
    OVERLAY_FIELDS,
    create_empty_overlay,
    decode_json,
    encode_json,
    validate_array,
    validate_overlay,
)
from meter.model.trie import SITE_WORDS, Trie

# Formats 1 and 2 held a whole model. These of its arrays are the overlay's, under other names.
_MIGRATED_NAMES = "trie", "curve", *COST_TABLE_FIELDS, *MATCHER_TABLE_FIELDS


@cache
def load_default_arrays() -> Arrays:
    """Memory-map the packaged model, once. Like the installed code, it is trusted.

    Returns:
        The default model's arrays.
    """
    return read_arrays(DEFAULT_PATH, trusted=True)[1]


def select_overlay(arrays: Arrays) -> Arrays:
    """Select what a model file stores.

    Args:
        arrays: A model's arrays.

    Returns:
        Those of `OVERLAY_FIELDS` and of the EditPSM network.
    """
    return {
        name: array
        for name, array in arrays.items()
        if name in OVERLAY_FIELDS or name.startswith(EDITPSM)
    }


def save_model(path: str | os.PathLike[str], arrays: Arrays) -> None:
    """Write a model's overlay.

    Args:
        path: Path of the file, which only its owner can read.
        arrays: The model's arrays.

    Raises:
        OSError: If `path` cannot be written.
    """
    write_arrays(path, select_overlay(arrays))


def open_model(path: str | os.PathLike[str]) -> Arrays:
    """Read a model file of any format, and lay it over today's default model.

    Args:
        path: Path of the file.

    Returns:
        The model's arrays, without the shared tables.

    Raises:
        ModelError: If the file is not a model, is corrupt, or has a newer format.
        OSError: If `path` cannot be read.
    """
    version, arrays = read_arrays(path)
    overlay = select_overlay(arrays if version >= 3 else _migrate_whole_model(arrays, version))
    validate_overlay(overlay)
    default = load_default_arrays()
    # The default's folding may have changed since the site words were stored.
    folding = default["characters"] & FOLDED_MASK
    site_words = Trie(overlay["site_words"]).replace_symbols(folding)
    return default | overlay | {"site_words": site_words}


def _migrate_whole_model(stored: Arrays, version: int) -> Arrays:
    """Make an overlay of a model in format 1 or 2.

    Such a file mixes the site's lexicon and n-grams with those of its default. They can't be
    separated, so the overlay keeps them all.
    """
    for name in *_MIGRATED_NAMES, "grams", "popular":
        validate_array(stored, name, FIELDS[name])
    info, popular = decode_json(stored.get("info"), dict), decode_json(stored["popular"], list)
    distinct, head_size = info.get("distinct"), info.get("popular")
    if not isinstance(distinct, int) or not isinstance(head_size, int):
        raise ModelError("The model is corrupt: info lacks the integers distinct and popular.")
    arrays = stored | create_empty_overlay()
    # Otherwise it is a default model with site words, or with a law that was fitted to counts.
    if head_size or not np.array_equal(stored["curve"], stored.get("general_curve", ())):
        arrays |= {f"site.{name}": stored[name] for name in _MIGRATED_NAMES} | {
            "site.popular": encode_json(popular[:head_size]),
            "site.head_size": np.array([min(head_size, len(stored["trie"]))]),
            "site.ngram_rows": np.arange(CONTEXT_COUNT, dtype=np.uint16),
            "site.ngram_costs": stored["grams"].reshape(-1, NGRAM_ALPHABET_SIZE),
        }
    if version == 1:  # its site words are in the main trie
        info["seen_log10"] = math.log10(distinct) if distinct > 0 else NO_OBSERVED_RANKS
        arrays |= {"info": encode_json(info), "site_words": stored["trie"]}
    validate_overlay(arrays)
    if version == 1:
        arrays["site_words"] = Trie(stored["trie"]).extract_subtrie(SITE_WORDS).table
    head = decode_json(arrays["site.popular"], list)
    return arrays | {"site.dominant": build_dominant_array(head, load_default_arrays())}
