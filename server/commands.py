"""`pwdist serve` and `pwdist demo`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from meter.commands.options import (
    Command,
    breaches_option,
    make_policy_option,
    model_option,
    site_word_option,
)
from meter.policy.policy import PRESETS
from meter.web.meter_source import MeterSource

from . import tokens


def _make_setting_option(
    *declarations: str, **option_arguments: Any
) -> Callable[[Command], Command]:
    """Return an option decorator whose value may also come from its `PWDIST_*` variable."""
    variable = "PWDIST_" + declarations[0].split("/")[0].lstrip("-").replace("-", "_").upper()
    defaults = {"envvar": variable, "show_envvar": True, "show_default": True}
    return click.option(*declarations, **{**defaults, **option_arguments})


_host_option = _make_setting_option("--host", default="127.0.0.1", help="The address to listen on.")
_port_option = _make_setting_option(
    "--port", type=click.IntRange(0, 65535), default=8000, help="The port; 0 takes a free one."
)


@click.command()
@model_option
@site_word_option
@make_policy_option(
    "policies",
    multiple=True,
    default=["default"],
    type=click.Path(),
    help=f"A TOML file, or a preset ({', '.join(PRESETS)}). Repeat it for more: a request names "
    "one, or gets the first.",
)
@breaches_option
@_host_option
@_port_option
@_make_setting_option(
    "--workers",
    type=click.IntRange(1),
    default=2,
    help="Processes. With two or more, one serves while another is replaced.",
)
@_make_setting_option(
    "--rate-limit",
    metavar="LIMIT",
    help="Ratings for each client, or off.  [default: 1200/minute]",
)
@_make_setting_option(
    "--rate-limit-storage",
    metavar="URL",
    help="A Redis URL, for one limit over several hosts. Use the variable if it holds a password.",
)
@_make_setting_option(
    "--proxy-hops",
    type=click.IntRange(0),
    default=0,
    help="How many of your own proxies append to X-Forwarded-For. 0 ignores the header.",
)
@_make_setting_option(
    "--cors-origin",
    "cors_origins",
    multiple=True,
    envvar="PWDIST_CORS_ORIGINS",
    metavar="ORIGIN",
    help="Let this origin's pages call the endpoint. Repeat it for more.",
)
@_make_setting_option(
    "--publish-words",
    is_flag=True,
    help="Include the site words and the word list in the public bundle for local scoring.",
)
@_make_setting_option(
    "--token-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Bearer tokens for backends, one a line, which lift the rate limit. Or set "
    f"{tokens.TOKEN_VARIABLE}.",
)
@_make_setting_option("--require-token", is_flag=True, help="Rate only for callers with a token.")
@_make_setting_option(
    "--request-timeout",
    type=click.FloatRange(0.1, 3600),
    default=10,
    metavar="SECONDS",
    help="For a request's headers, and again for its body.",
)
@_make_setting_option("--page/--no-page", default=True, help="Serve the registration page at /.")
def serve(
    *,
    model: str | None,
    site_words: tuple[str, ...],
    policies: tuple[str, ...],
    breaches: str | None,
    host: str,
    port: int,
    workers: int,
    token_file: Path | None,
    require_token: bool,
    request_timeout: float,
    page: bool,
    cors_origins: tuple[str, ...],
    **access_options: Any,
) -> None:
    """Serve the meter over HTTP, with a widget and a registration page.

    Replace the model file at any time: a good one is taken up without dropping a request, and a
    bad one leaves the old one serving.
    """
    from meter.web.access import Access

    from . import runner
    from .address import reserve_address
    from .settings import ServiceSettings, load_named_policies

    explicit_options = {name: value for name, value in access_options.items() if value is not None}
    valid_tokens = tokens.read_tokens(token_file, os.environ.get(tokens.TOKEN_VARIABLE) or None)
    settings = ServiceSettings(
        access=Access(cors_origins=" ".join(cors_origins), **explicit_options),
        policies=load_named_policies(policies),
        tokens=tokens.TokenSet(valid_tokens, required=require_token),
        with_page=page,
        request_timeout=request_timeout,
    )
    source = MeterSource(model, site_words, next(iter(settings.policies.values())), breaches)
    with reserve_address(host, port) as address:
        runner.serve(source, settings, address, workers, _print_url)


@click.command()
@_host_option
@_port_option
def demo(host: str, port: int) -> None:
    """Fit a made-up corpus, build a meter from it, and serve the page."""
    import pwdist
    from meter import Meter
    from pwdist.temporary_directory import create_private_directory

    from . import runner
    from .address import reserve_address
    from .demo import generate_demo_corpus
    from .settings import ServiceSettings

    address = click.get_current_context().with_resource(reserve_address(host, port))
    corpus = generate_demo_corpus()
    click.echo(f"A made-up corpus: {corpus.accounts:,} accounts, {corpus.distinct:,} passwords.")
    fit = pwdist.fit(corpus)
    params = ", ".join(f"{name} = {value:.4g}" for name, value in fit.params.items())
    click.echo(f"The law that predicts it best: {fit.law} ({params}), KS distance {fit.ks:.4f}.")
    click.echo(f"By that law, 100 guesses take {fit.cdf(100):.1%} of the accounts.")
    click.echo("Building a meter ...")
    with create_private_directory() as directory:
        model = Path(directory) / "demo.pwm"
        Meter.build(corpus, law=fit.law).save(model)
        runner.serve(MeterSource(model), ServiceSettings(), address, 1, _print_url)


def _print_url(url: str) -> None:
    click.echo(f"Serving on {url} (Ctrl-C stops it)")
