"""`pwdist build`: builds a model file from a corpus."""

from pathlib import Path

import click

import pwdist
from meter.commands.options import site_word_option
from pwdist.cli import json_option, print_result
from pwdist.commands.law_options import make_law_option, seed_option, total_option
from pwdist.commands.options import CORPUS, INPUT, OUTPUT, add_corpus_options, read_second_corpus


@click.command("build")
@add_corpus_options
@click.option("-o", "--output", required=True, type=OUTPUT, help="The model file to write.")
@click.option("--strengths", type=INPUT, help="From `pwdist collect`, if CORPUS is its export.")
@site_word_option
@make_law_option("the one that best predicts held-out accounts")
@total_option
@click.option(
    "--editpsm",
    type=click.Choice(["small", "paper"]),
    help="Also train EditPSM's network, at this size.",
)
@click.option(
    "--popular", type=CORPUS, help="Another corpus to take EditPSM's popular passwords from."
)
@seed_option
@json_option
def command(
    corpus: pwdist.Corpus,
    output: Path,
    strengths: Path | None,
    site_words: tuple[str, ...],
    law: str | None,
    total_accounts: int | None,
    editpsm: str | None,
    popular: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Build a meter's model from a site's corpus."""
    from meter import Meter
    from meter.collect.strengths import Strengths

    if popular and not editpsm:
        raise click.UsageError("--popular needs --editpsm.")
    if strengths:
        corpus = Strengths.load(strengths).attach_tallies(corpus)
    meter = Meter.build(
        corpus,
        site_words=site_words,
        law=law,
        total_accounts=total_accounts,
        rng=seed,
        editpsm=editpsm,
        popular=read_second_corpus(popular, "the popular corpus") if popular else None,
        checkpoint=output.with_name(output.name + ".checkpoint"),
        progress=True,
    )
    meter.save(output)
    info = meter.info
    text = f"Wrote {output}: the {info['law']} law, and {info['popular']:,} popular passwords."
    if (duplication := info["duplication"])["factor"] > 1:
        text += f" Each has a count of {duplication['min_account_count']:,} or more."
    if corpus.reading.format == "digests" and not strengths:
        text += " Pass --strengths, from `pwdist collect`, to learn from the rare ones too."
    print_result(info | {"output": str(output), "corpus": corpus.summary()}, as_json, lambda: text)
