"""`pwdist fit`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

import pwdist
from pwdist.cli import json_option, print_result
from pwdist.commands.law_options import (
    format_corpus_arguments,
    make_law_option,
    seed_option,
    total_option,
)
from pwdist.commands.options import OUTPUT, add_spectrum_options

if TYPE_CHECKING:
    from pwdist.fitting.estimators import Method


@click.command()
@add_spectrum_options
@make_law_option("all, ranked by how well they predict held-out accounts")
@click.option(
    "--method",
    type=click.Choice(["minimax", "golden", "likelihood"]),
    default="minimax",
    show_default=True,
    help="minimax and the paper's golden-section search both minimise the KS distance.",
)
@total_option
@click.option("--intervals", is_flag=True, help="Add 95% bootstrap intervals for the first law.")
@click.option("--report", type=OUTPUT, help="Write an HTML page of plots and advice.")
@click.option("--curves", type=OUTPUT, help="Write the observed and fitted curves as CSV.")
@seed_option
@json_option
def command(
    corpus: pwdist.Corpus,
    law: str | None,
    method: Method,
    total_accounts: int | None,
    intervals: bool,
    report: Path | None,
    curves: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Fit rank-frequency laws to a corpus, and rank them."""
    from pwdist.guessing.bounds import compare_fit_with_bounds
    from pwdist.report.advice_tables import build_bounds_table
    from pwdist.report.summaries import build_intervals_table, build_laws_table
    from pwdist.report.table import format_tables

    laws = [law] if law else None
    fits = pwdist.fit_all(corpus, laws, method=method, total_accounts=total_accounts, rng=seed)
    result = {"corpus": corpus.summary(), **fits[0].to_dict(), "fits": [f.to_dict() for f in fits]}
    result["duplication"] = asdict(fits[0].duplication)
    tables = [build_laws_table(fits)]
    bounds = compare_fit_with_bounds(fits[0], seed)
    result["bounds"] = [asdict(bound) for bound in bounds]
    if bounds:
        tables.append(build_bounds_table(fits[0].law, bounds))
    if intervals:
        result["intervals"] = parameter_intervals = pwdist.bootstrap(
            fits[0], rng=seed, progress=True
        )
        tables.append(build_intervals_table(fits[0], parameter_intervals))
    if report:
        pwdist.write_report(
            fits,
            report,
            corpus_name=format_corpus_arguments(),
            corpus_format=corpus.reading.format,
        )
    if curves:
        pwdist.write_curves(fits, curves)
    print_result(result, as_json, lambda: format_tables(tables, fits[0].duplication.make_notes()))
