"""`pwdist validate`."""

from typing import Any

import click

import pwdist
from pwdist.cli import json_option, print_result
from pwdist.commands.law_options import make_law_option, seed_option, threads_option, total_option
from pwdist.commands.options import add_spectrum_options


@click.command()
@add_spectrum_options
@make_law_option("the one that fit chooses")
@click.option(
    "--replicates", default=1000, show_default=True, help="How many corpora to draw and refit."
)
@click.option(
    "--statistic",
    type=click.Choice(["spectrum", "paper"]),
    default="spectrum",
    show_default=True,
    help="Compare laws by the likelihood of the spectrum, or by the paper's Equation 11.",
)
@total_option
@seed_option
@threads_option
@json_option
def command(corpus: pwdist.Corpus, seed: int, as_json: bool, **options: Any) -> None:
    """Test a law against a corpus, and say what the result means."""
    from pwdist.report.summaries import build_comparisons_table
    from pwdist.report.table import wrap_paragraphs

    result = pwdist.validate(corpus, rng=seed, progress=True, **options)
    text = f"{wrap_paragraphs(result.verdict)}\n\n{build_comparisons_table(result).render_text()}"
    print_result({"corpus": corpus.summary(), **result.to_dict()}, as_json, lambda: text)
