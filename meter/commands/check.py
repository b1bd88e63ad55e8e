"""`pwdist check`: rate passwords from a hidden prompt or from standard input."""

import logging
import os
import sys
import traceback
from collections.abc import Iterable
from getpass import getpass
from itertools import chain, islice
from typing import Any

import click

from meter.commands.options import add_meter_options
from meter.limits import MAX_USER_INPUTS
from meter.web.meter_source import MeterSource
from pwdist.cli import convert_errors, json_option
from pwdist.commands.options import READER_OPTIONS

_EXIT_REFUSED, _EXIT_ERROR = 1, 2


class _CheckError(click.ClickException):
    exit_code = _EXIT_ERROR


class _CheckCommand(click.Command):
    """Exits with status 2 on any error, because status 1 means that a password was refused."""

    def invoke(self, ctx: click.Context) -> Any:
        # Extra arguments are rejected here, because click would print them: they may be passwords.
        if ctx.args:
            raise click.UsageError(
                "Unknown option or argument. A password is never an argument: "
                "type it at the prompt, or pipe it in.",
                ctx,
            )
        try:
            with convert_errors(_CheckError):
                return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit:
            raise
        except BrokenPipeError:
            # Python flushes stdout at exit, and a second failure would change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt, EOFError:
            click.echo("Interrupted.", err=True)
        except Exception:
            traceback.print_exc()
        raise click.exceptions.Exit(_EXIT_ERROR)


class _ErrorTrackingHandler(logging.StreamHandler[Any]):
    """Prints log records up to the first error, which means that a breach check failed."""

    has_logged_error = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.has_logged_error:
            super().emit(record)
        self.has_logged_error |= record.levelno >= logging.ERROR


@click.command(
    "check",
    _CheckCommand,
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
@add_meter_options
@click.option(
    "--user-input",
    "user_inputs",
    multiple=True,
    help="The user's name, email or the like, but never an old password. Repeat for more.",
)
@click.option(
    "--user-input-env",
    "variable_names",
    metavar="NAME",
    multiple=True,
    help="An environment variable that holds one, such as PAM_USER. Repeat for more.",
)
@click.option(
    "--with-inputs",
    is_flag=True,
    help="Rate only the first line. The second is the old password, and any others user inputs.",
)
@click.option(
    "--format",
    "input_format",
    type=click.Choice(["list", "uniq", "csv"]),
    help="Lines are passwords, the output of `uniq -c`, or a table's rows.  "
    "[default: list, unless in doubt]",
)
@READER_OPTIONS["password_column"]
@click.option("-0", "--null", is_flag=True, help="A NUL ends each password, and a line feed none.")
@click.option("--encoding", default="utf-8", help="Standard input's encoding, if not UTF-8.")
@click.option("--locale", metavar="TAG", help="The feedback's language, such as de or pt_BR.")
@json_option
def command(
    source: MeterSource,
    user_inputs: tuple[str, ...],
    variable_names: tuple[str, ...],
    with_inputs: bool,
    input_format: str | None,
    password_column: str | None,
    null: bool,
    encoding: str,
    locale: str | None,
    as_json: bool,
) -> None:
    """Rate a password from a hidden prompt, or one a line from standard input.

    The exit status is 0 if all are accepted, 1 if any is refused, and 2 on an error.
    """
    from meter.commands.verdicts import VerdictFormatter  # keeps numpy out of `--help`

    if password_column and input_format not in (None, "csv"):
        raise click.UsageError(
            f"--format {input_format} has no columns for --password-column to name."
        )
    input_format = "csv" if password_column else input_format
    if input_format in ("uniq", "csv") and (null or with_inputs):
        raise click.UsageError(
            f"--format {input_format} cannot be combined with --null or --with-inputs."
        )
    inputs, meter = (
        [*user_inputs, *map(_get_environment_variable, variable_names)],
        source.load_meter(),
    )
    if sys.stdin is None:
        raise _CheckError("Standard input is closed: there is no password to check.")
    if sys.stdin.isatty():
        batches: Iterable[list[str]] = [_prompt_for_passwords(with_inputs)]
    else:
        batches = _read_stdin(
            encoding,
            "null" if null else "literal" if with_inputs else input_format,
            password_column,
        )
    old_password = ""
    if with_inputs:  # reads one input past the limit, so that the limit check fails
        lines = islice(chain.from_iterable(batches), MAX_USER_INPUTS + 3)
        batches, old_password = [[next(lines)]], next(lines, "")
        inputs += lines

    context, logger, log_handler = (
        click.get_current_context(),
        logging.getLogger("pwdist"),
        _ErrorTrackingHandler(),
    )
    logger.addHandler(log_handler)
    context.call_on_close(lambda: logger.removeHandler(log_handler))
    formatter = VerdictFormatter(meter, inputs, old_password, locale, as_json)
    for batch in batches:
        # Write UTF-8 bytes: the pipe's encoding may not cover the locale's script.
        click.echo("\n".join(formatter.format_lines(batch)).encode())
    context.exit(
        _EXIT_ERROR
        if log_handler.has_logged_error
        else _EXIT_REFUSED
        if formatter.has_refusals
        else 0
    )


def _get_environment_variable(name: str) -> str:
    if name not in os.environ:
        # The message omits `name`: a caller who typed `$NAME` has passed a secret value.
        raise click.BadParameter("There is no such variable.", param_hint="--user-input-env")
    return os.environ[name]


def _prompt_for_passwords(include_old_password: bool) -> list[str]:
    return [
        getpass(f"{label}: ") for label in ["Password", *["Old password"] * include_old_password]
    ]


def _read_stdin(encoding: str, input_format: str | None, column: str | None) -> Iterable[list[str]]:
    from meter.commands.password_input import (  # these need numpy
        read_password_column,
        read_passwords,
    )

    try:
        "\n".encode(encoding)
    except LookupError, ValueError:
        raise click.BadParameter(
            f"There is no such encoding: {encoding!r}.", param_hint="--encoding"
        ) from None
    if input_format == "csv":
        return read_password_column(sys.stdin.buffer, encoding, column)
    return read_passwords(sys.stdin.buffer, encoding, input_format)
