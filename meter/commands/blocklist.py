"""`pwdist blocklist`: writes the site's popular passwords to a file."""

from dataclasses import asdict
from pathlib import Path

import click

import pwdist
from pwdist.cli import json_option, print_result
from pwdist.commands.options import OUTPUT, add_corpus_options
from pwdist.report.table import format_percent


@click.command("blocklist")
@add_corpus_options
@click.option("-o", "--output", required=True, type=OUTPUT, help="The file to write.")
@click.option(
    "--for",
    "reader",
    type=click.Choice(["policy", "keycloak", "pwqfilter"]),
    default="policy",
    show_default=True,
    help="What will read the file.",
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Take the top N at most.")
@click.option(
    "--min-length",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Leave out shorter passwords, which a rule on length refuses anyway.",
)
@json_option
def command(
    corpus: pwdist.Corpus,
    output: Path,
    reader: str,
    top: int | None,
    min_length: int,
    as_json: bool,
) -> None:
    """Write the site's popular passwords as a blocklist."""
    from meter.audit import write_blocklist

    summary = write_blocklist(corpus, output, reader=reader, top=top, min_length=min_length)
    message = (
        f"Wrote {output}: {summary.lines:,} passwords, which "
        f"{format_percent(summary.accounts / corpus.accounts)} of the corpus's accounts use."
    )
    if summary.left_out:
        message += f" Left out {summary.left_out:,} that {reader} can't read."
    if (duplication := summary.duplication).factor > 1:
        message += f" Each has a count of {duplication.min_account_count:,} or more."
    result = summary._asdict() | {
        "duplication": asdict(duplication),
        "output": str(output),
        "corpus": corpus.summary(),
    }
    print_result(result, as_json, lambda: message)
