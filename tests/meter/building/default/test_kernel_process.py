import subprocess
import sys

import pytest

from meter.building.default import kernel_process
from meter.building.default.kernel_process import compile_kernel_in_background


@pytest.fixture
def set_child_program(monkeypatch, tmp_path):
    monkeypatch.setattr(kernel_process, "get_webassembly_path", lambda: tmp_path / "absent.wasm")
    return lambda program: monkeypatch.setattr(
        kernel_process, "_COMMAND", (sys.executable, "-c", program, tmp_path)
    )


def test_only_the_end_of_the_block_waits_for_the_webassembly(set_child_program, tmp_path):
    set_child_program("""
import pathlib, sys, time
print("library", flush=True)
while not pathlib.Path(sys.argv[1], "model").exists():
    time.sleep(0.01)
pathlib.Path(sys.argv[1], "module").touch()
""")
    with compile_kernel_in_background() as wait_for_kernel:
        wait_for_kernel()
        (tmp_path / "model").touch()
    assert (tmp_path / "module").exists()


@pytest.mark.parametrize(
    "program", ["raise SystemExit(3)", "print('library'); raise SystemExit(3)"]
)
def test_failure_of_either_target_fails_the_build(set_child_program, program):
    set_child_program(program)
    with pytest.raises(subprocess.CalledProcessError), compile_kernel_in_background() as wait:
        wait()
