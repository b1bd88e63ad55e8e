"""`pwdist spectrum`: reduce a corpus to counts of counts."""

from pathlib import Path

import click

import pwdist
from pwdist.cli import json_option, print_result
from pwdist.commands.options import OUTPUT, add_spectrum_options
from pwdist.errors import CorpusError
from pwdist.files import open_private_output


@click.command("spectrum")
@add_spectrum_options
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    help="Write the spectrum to this file.  [default: standard output]",
)
@json_option
def command(corpus: pwdist.Corpus, output: Path | None, as_json: bool) -> None:
    """Write a corpus's spectrum, which holds no password.

    Each row is a frequency, and the number of distinct passwords that so many accounts chose.
    That is all that fitting needs, and every command reads it as a corpus.
    """
    if corpus.ranked:
        raise CorpusError("A ranked list has no counts, so it has no spectrum.")
    columns = corpus.spectrum.to_dict()
    rows = [
        f"{frequency} {multiplicity}"
        for frequency, multiplicity in zip(*columns.values(), strict=True)
    ]
    text = "\n".join(["frequency multiplicity", *rows])
    if output:
        with open_private_output(output) as file:
            file.write(f"{text}\n".encode())
    if as_json or not output:
        print_result(corpus.summary() | columns, as_json, lambda: text)
