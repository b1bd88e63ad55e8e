"""`pwdist advise`."""

from dataclasses import asdict

import click

import pwdist
from pwdist.cli import json_option, print_result
from pwdist.commands.law_options import make_law_option, target_option, total_option
from pwdist.commands.options import add_spectrum_options


@click.command()
@add_spectrum_options
@click.option(
    "--guesses",
    "-k",
    type=click.IntRange(1),
    multiple=True,
    help="Guesses at each account. Repeatable.  [default: 1 to 1,000]",
)
@click.option(
    "--blocklist",
    "-B",
    type=click.IntRange(0),
    multiple=True,
    help="Block so many of the corpus's top passwords. Repeatable.  [default: 100 to 100,000]",
)
@target_option
@make_law_option("the one that fit chooses")
@total_option
@json_option
def command(
    corpus: pwdist.Corpus,
    guesses: tuple[int, ...],
    blocklist: tuple[int, ...],
    target: float,
    law: str | None,
    total_accounts: int | None,
    as_json: bool,
) -> None:
    """Show what a blocklist and a login throttle buy."""
    from pwdist.advice import GUESSES
    from pwdist.guessing.bounds import compare_fit_with_bounds
    from pwdist.guessing.fit_selection import select_advice_fit
    from pwdist.report.advice_tables import (
        build_advice_tables,
        build_bounds_table,
        describe_verdict,
    )
    from pwdist.report.table import format_tables

    fit = select_advice_fit(corpus, law, total_accounts)
    advice = pwdist.advise(
        fit,
        guesses=sorted(set(guesses or GUESSES)),
        blocklists=sorted({0, *blocklist}) if blocklist else None,
        target=target,
    )
    bounds = compare_fit_with_bounds(fit)
    tables = build_advice_tables(advice) + ([build_bounds_table(fit.law, bounds)] if bounds else [])
    summary = {"corpus": corpus.summary(), **advice.to_dict(), "bounds": list(map(asdict, bounds))}
    notes = [*advice.duplication.make_notes(), describe_verdict(advice)]
    print_result(summary, as_json, lambda: format_tables(tables, notes))
