"""`pwdist sensitivity`."""

from typing import Any

import click

import pwdist
from pwdist.cli import json_option, print_result
from pwdist.commands.law_options import make_law_option, seed_option, threads_option
from pwdist.commands.options import add_spectrum_options


@click.command()
@add_spectrum_options
@make_law_option("cdf-zipf, as in the paper")
@click.option(
    "--size",
    "sizes",
    type=click.IntRange(1),
    multiple=True,
    help="The accounts in a subsample. Repeatable.  [default: 10,000 to 1,000,000]",
)
@click.option(
    "--replicates",
    type=click.IntRange(100),
    default=200,
    show_default=True,
    help="How many corpora to draw and refit for each figure.",
)
@seed_option
@threads_option
@json_option
def command(
    corpus: pwdist.Corpus,
    law: str | None,
    sizes: tuple[int, ...],
    seed: int,
    as_json: bool,
    **options: Any,
) -> None:
    """Show what size or deviation makes the Monte Carlo test reject a law."""
    from pwdist.report.summaries import build_sensitivity_tables
    from pwdist.report.table import format_tables

    result = pwdist.sensitivity(
        corpus, law or "cdf-zipf", sizes=sizes or None, rng=seed, progress=True, **options
    )
    notes = result.duplication.make_notes()
    summary = {"corpus": corpus.summary(), **result.to_dict()}
    print_result(summary, as_json, lambda: format_tables(build_sensitivity_tables(result), notes))
