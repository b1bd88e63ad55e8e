"""The `pwdist` command. Subcommands load from entry points, which preserves the import layers."""

import json
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any, cast

import click

from pwdist.errors import PwdistError

_COMMAND_GROUP = "pwdist.commands"
_VERSION_GROUP = "pwdist.version"

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_result(result: Any, as_json: bool, format_text: Callable[[], str]) -> None:
    """Print a command's result on standard output.

    Args:
        result: The JSON-serializable result.
        as_json: Print `result` as JSON instead of text.
        format_text: Returns the text. It is called only if `as_json` is false.
    """
    click.echo(json.dumps(result, allow_nan=False) if as_json else format_text())


@contextmanager
def convert_errors(
    exception_type: type[click.ClickException] = click.ClickException,
) -> Iterator[None]:
    """Convert `PwdistError` and `OSError` to an exception that click prints as one line.

    Args:
        exception_type: The exception to raise, which determines the exit status.

    Raises:
        click.ClickException: The block raised one of those errors, other than `BrokenPipeError`.
    """
    try:
        yield
    except BrokenPipeError:
        raise  # click exits silently when the pipe's reader has closed it
    except PwdistError as error:
        raise exception_type(str(error)) from None
    except OSError as error:
        location = f"{error.filename}: " if error.filename else ""
        raise exception_type(f"{location}{error.strerror or error}") from None


def _show_warning(message: Warning | str, *_args: Any, **_kwargs: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=_COMMAND_GROUP).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for entry in entry_points(group=_COMMAND_GROUP, name=cmd_name):
            try:
                return cast(click.Command, entry.load())
            except KeyboardInterrupt:  # click would exit with 1, which `check` uses for a refusal
                ctx.exit(128 + signal.SIGINT)
        return None

    def invoke(self, ctx: click.Context) -> Any:
        with convert_errors(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return super().invoke(ctx)


def _show_version(context: click.Context, _option: click.Parameter, is_requested: bool) -> None:
    if is_requested:
        for entry in entry_points(group=_VERSION_GROUP):
            assert entry.dist is not None
            with convert_errors():
                click.echo(f"{entry.dist.name} {entry.dist.version}, {entry.load()()}")
        context.exit()


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version, and which kernel is in use.",
)
def main() -> None:
    """Fit a site's password distribution, and rate passwords against it."""
