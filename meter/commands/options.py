"""The options of every command that opens a meter."""

import functools
from collections.abc import Callable
from typing import Any

import click

from meter.policy.policy import PRESETS, as_policy
from meter.web.meter_source import MeterSource

type Command = Callable[..., Any]

model_option = click.option(
    "--model",
    type=click.Path(dir_okay=False),
    envvar="PWDIST_MODEL",
    show_envvar=True,
    help="A file from `pwdist build`. Without it, the default model.",
)
site_word_option = click.option(
    "--site-word",
    "site_words",
    multiple=True,
    envvar="PWDIST_SITE_WORDS",
    show_envvar=True,
    help="The site's name, or a word of its subject. Repeat for more.",
)
breaches_option = click.option(
    "--breaches",
    type=click.Path(exists=True, dir_okay=False),
    envvar="PWDIST_BREACHES",
    show_envvar=True,
    help="A file from `pwdist breaches`. Its passwords are refused under every policy.",
)


def make_policy_option(*declarations: str, **overrides: Any) -> Callable[[Command], Command]:
    """Return the decorator for --policy, whose value is an argument for `as_policy`.

    Args:
        *declarations: Further declarations for `click.option`, such as the parameter's name.
        **overrides: Keyword arguments for `click.option` that replace the defaults.
    """
    defaults: dict[str, Any] = {
        "metavar": "NAME_OR_FILE",
        "default": "default",
        "envvar": "PWDIST_POLICY",
        "show_envvar": True,
        "help": f"What counts as acceptable: a TOML file, or a preset ({', '.join(PRESETS)}).",
    }
    return click.option("--policy", *declarations, **defaults | overrides)


def add_meter_options(command: Command) -> Command:
    """Add --model, --site-word, --policy and --breaches to a command.

    Args:
        command: A click callback. It receives the options as `source`, a `MeterSource`.
    """

    @model_option
    @site_word_option
    @make_policy_option()
    @breaches_option
    @functools.wraps(command)
    def wrapper(
        model: str | None,
        site_words: tuple[str, ...],
        policy: str,
        breaches: str | None,
        **other_options: Any,
    ) -> Any:
        return command(
            source=MeterSource(model, site_words, as_policy(policy), breaches), **other_options
        )

    return wrapper
