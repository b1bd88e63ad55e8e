"""Compiles the kernel. To do so again: python -m meter.building.kernel"""

import os

# numba reads these as it loads. It would optimise each function again for every caller above it,
# and for this CPU alone; the compiler optimises the linked module once.
os.environ |= {"NUMBA_OPT": "0", "NUMBA_CPU_NAME": "generic", "NUMBA_DISABLE_JIT": "0"}

import numpy as np

from meter.browser.compact_model import create_empty_packed_model
from meter.browser.kernel import BrowserKernel
from meter.native.compiler import write_library, write_webassembly
from meter.native.library import get_library_path, get_webassembly_path
from meter.policy.breaches.kernel import BlockIndex, HashLineParser
from meter.scoring.verdict import build_criteria


def compile_kernel() -> None:
    """Write the shared library and then the WebAssembly module, and print the path of each."""
    browser = BrowserKernel(create_empty_packed_model(), {}, build_criteria(0, 0))
    checker, blocks = browser.checker, BlockIndex(np.zeros((0, 3), np.int64))
    native_methods = (
        checker.check_password,
        checker.apply_criteria,
        checker.compare_old_password,
        checker.plain_form.has_emoji_sequence,
        checker.plain_form.split_clusters,
        checker.scorer.score_batch,
        browser.unpacker.unpack_tables,
        blocks.locate_block,
        blocks.find_count_class,
        blocks.write_checksums,
        HashLineParser().parse_lines,
    )
    write_library(native_methods, get_library_path())
    print(get_library_path(), flush=True)  # the default model's build waits for this line
    write_webassembly(browser.list_entry_points(), get_webassembly_path())
    print(get_webassembly_path())


if __name__ == "__main__":
    compile_kernel()
