import subprocess
import sys
from importlib.metadata import EntryPoint
from unittest import mock


def test_interrupt_while_a_command_is_imported_exits_with_130(run_cli):
    with mock.patch.object(EntryPoint, "load", side_effect=KeyboardInterrupt):
        assert run_cli("check").exit_code == 130


def test_help_lists_every_command_without_loading_numpy():
    program = """
import sys, pwdist.cli
pwdist.cli.main(["--help"], standalone_mode=False)
print(*sys.modules)
"""
    *help_text, modules = subprocess.check_output(
        [sys.executable, "-c", program], text=True
    ).splitlines()
    commands = {line.split()[0] for line in help_text[help_text.index("Commands:") + 1 :]}
    assert commands >= {"fit", "validate", "build", "check", "collect", "evaluate", "serve"}
    assert "numpy" not in modules.split()
