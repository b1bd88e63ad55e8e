"""Assembles the ES modules that score in a browser.

They are public. Of a meter's model they take only the site words.
"""

import base64
import gzip
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from meter.browser.compact_model import load_packed_model
from meter.browser.kernel import BrowserKernel
from meter.browser.messages import tabulate_messages
from meter.limits import MAX_PASSWORD_LENGTH, MAX_USER_INPUTS
from meter.model.costs import MILLI
from meter.model.file import Arrays
from meter.model.formats import load_default_arrays
from meter.model.schema import LAW_STEPS_PER_DECADE, NO_OBSERVED_RANKS
from meter.native.library import get_symbol_name, read_webassembly
from meter.native.memory_image import STACK_END, MemoryImage
from meter.policy.policy import Policy
from meter.result import MAX_GUESSES_LOG10, AppliedPolicy
from meter.scoring import verdict
from meter.scoring.raw_score import PIECE_SIZE
from meter.wording.catalogue import ENGLISH
from meter.wording.renderer import HostLocale

STATIC_DIRECTORY = Path(__file__).with_name("package")


def build_bundle(
    model: Arrays,
    policy: Policy,
    locales: Iterable[str | HostLocale] = (),
    *,
    with_words: bool = True,
) -> dict[str, bytes]:
    """Build the modules that a page loads. The same arguments give the same bytes.

    Args:
        model: A meter's arrays, for "site_words", and for "law" under `min_cracked_share`.
        policy: The policy. Its blocklist, breach sources and context words are left to the server.
        locales: The feedback's languages besides English.
        with_words: Whether to publish the site words and the word list.

    Returns:
        The contents by file name. "index.js" imports the others.

    Raises:
        SettingError: A language of `locales` is not available.
        NativeLibraryError: The WebAssembly kernel is missing.
    """
    if not with_words:
        model = model | {"site_words": load_default_arrays()["site_words"]}
    return {
        "index.js": (STATIC_DIRECTORY / "index.js").read_bytes(),
        "messages.js": build_messages_module(policy, locales),
        "model.js": _format_module(_serialize_kernel(model, policy)),
    }


def build_messages_module(
    policy: Policy, locales: Iterable[str | HostLocale], default_language: str = ENGLISH
) -> bytes:
    """Build messages.js, the only module that depends on the languages.

    Args:
        policy: The policy of the bundle's other modules.
        locales: The feedback's languages besides English.
        default_language: The language for a check whose `locale` matches none. It is included.

    Returns:
        The module's source.

    Raises:
        SettingError: A language is not available.
    """
    return _format_module(tabulate_messages(policy, locales, default_language))


def _serialize_kernel(model: Arrays, policy: Policy) -> dict[str, Any]:
    """Return the contents of model.js: the module, its memory, and the constants to read it."""
    min_guesses = AppliedPolicy(model["law"], NO_OBSERVED_RANKS, policy).min_guesses
    kernel = BrowserKernel(
        load_packed_model(),
        {"site_words": model["site_words"]},
        verdict.build_criteria(policy.min_length, min_guesses),
        policy.max_length,
        policy.max_bytes,
    )
    image, module = MemoryImage(kernel), read_webassembly()
    law = load_default_arrays()["law"].astype("<f8")
    payload = law.tobytes() + module + image.data
    methods: list[Any] = kernel.list_entry_points()
    return {
        "payloadSize": len(payload),
        "lawSize": law.nbytes,
        "moduleSize": len(module),
        "memorySize": image.size,
        "entryPoints": {
            method.__name__: [get_symbol_name(method), image.get_address(method.__self__)]
            for method in methods
        },
        "addresses": {
            "stackEnd": STACK_END,
            "encoded": image.get_address(kernel.encoded),
            "clusters": image.get_address(kernel.checker.plain_form.encoded),
            "criteria": image.get_address(kernel.criteria),
            "verdict": image.get_address(kernel.checker.verdict),
            "currentYear": image.find_attribute("current_year"),
        },
        "layout": {"PIECE_SIZE": PIECE_SIZE, "MILLI": MILLI}
        | {name: value for name, value in vars(verdict).items() if type(value) is int},
        "kindNames": verdict.KIND_NAMES,
        "lawStepsPerDecade": LAW_STEPS_PER_DECADE,
        "maxGuessesLog10": MAX_GUESSES_LOG10,
        "attackRates": policy.attack_rates._asdict(),
        "maxPasswordLength": MAX_PASSWORD_LENGTH,
        "maxUserInputs": MAX_USER_INPUTS,
        "payload": base64.b64encode(gzip.compress(payload, mtime=0)).decode(),
    }


def _format_module(value: object) -> bytes:
    """Return an ASCII ES module whose default export is the JSON `value`."""
    literal = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f"// Generated by pwdist. See LICENSE and NOTICE.\nexport default {literal};\n".encode()
