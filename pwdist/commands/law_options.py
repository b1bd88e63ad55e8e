"""The options that the statistical commands share."""

import shlex
from collections.abc import Callable

import click

from pwdist.commands.options import READER_OPTIONS, Command
from pwdist.targets import TARGET_LOSS


def _validate_law_name(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | None:
    """Reject an unknown law before the corpus is read."""
    from pwdist.laws import LAWS

    if name is not None and name not in LAWS:
        raise click.BadParameter(f"unknown law {name!r}; choose from {', '.join(LAWS)}.")
    return name


def make_law_option(default: str) -> Callable[[Command], Command]:
    """Create the `--law` option.

    Args:
        default: The help text for the command's behaviour without the option.

    Returns:
        The option's decorator.
    """
    return click.option(
        "--law",
        metavar="LAW",
        callback=_validate_law_name,
        help="cdf-zipf, stretched-exponential, lognormal, exponential, zipf-cutoff, one of the "
        f"last four with -ff, or spline.  [default: {default}]",
    )


def parse_share(text: str) -> float:
    """Parse an option that is a share of accounts.

    Args:
        text: A fraction, such as "0.001", or a percentage, such as "0.1%".

    Returns:
        The fraction.

    Raises:
        click.BadParameter: `text` is neither.
    """
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise click.BadParameter(f"expected a share such as 0.1% or 0.001, got {text!r}.") from None


def format_corpus_arguments() -> str:
    """Return the current command's corpus arguments and reader options, shell-quoted."""
    context = click.get_current_context()
    arguments = list(context.params["sources"])
    for option in context.command.params:
        name = option.name or ""
        is_explicit = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if name in READER_OPTIONS and is_explicit and isinstance(option, click.Option):
            for value in context.params[name] if option.multiple else [context.params[name]]:
                arguments += [option.opts[0]] if option.is_flag else [option.opts[0], value]
    return shlex.join(map(str, arguments))


target_option = click.option(
    "--target",
    type=parse_share,
    metavar="SHARE",
    default=f"{100 * TARGET_LOSS:g}%",
    show_default=True,
    help="The share of accounts that you can accept losing to online guessing.",
)
total_option = click.option(
    "--total-accounts",
    type=click.IntRange(1),
    metavar="N",
    help="The site's size, when CORPUS holds only its top passwords.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Seeds the random draws."
)
threads_option = click.option(
    "--threads", type=click.IntRange(1, 256), help="Changes the speed, never the answer."
)
