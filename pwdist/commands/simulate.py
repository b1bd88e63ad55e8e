"""`pwdist simulate`."""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click

import pwdist
from pwdist.cli import json_option
from pwdist.commands.law_options import make_law_option, seed_option
from pwdist.commands.options import OUTPUT
from pwdist.files import open_private_output

# The paper's fits to RockYou.
_DEFAULT_PARAMS = {
    "stretched-exponential": {"lambda": 0.022520, "alpha": 0.253404},
    "cdf-zipf": {"C": 0.038208, "s": 0.185939},
    "lognormal": {"mu": 13.44272, "sigma": 5.420420},
}
_LINES_PER_CHUNK = 1 << 16


def _parse_parameter(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise click.BadParameter(
            f"expected NAME=NUMBER, such as alpha=0.25, got {text!r}."
        ) from None


def _generate_chunks(spectrum: pwdist.Spectrum, output_format: str) -> Iterator[str]:
    """Yield the corpus's text in chunks of bounded size. The password of rank 17 is `pw17`."""
    first_rank = 1
    for count, multiplicity in zip(*spectrum.to_dict().values(), strict=True):
        ranks, first_rank = range(first_rank, first_rank + multiplicity), first_rank + multiplicity
        if output_format == "spectrum":
            yield f"{count} {multiplicity}\n"
        elif output_format == "list" and count > 64:
            for rank in ranks:
                for offset in range(0, count, _LINES_PER_CHUNK):
                    yield f"pw{rank}\n" * min(_LINES_PER_CHUNK, count - offset)
        else:
            prefix, copies = ("pw", count) if output_format == "list" else (f"{count:7} pw", 1)
            for offset in range(0, multiplicity, _LINES_PER_CHUNK):
                names = map(str, ranks[offset : offset + _LINES_PER_CHUNK])
                yield (prefix + f"\n{prefix}".join(names) + "\n") * copies


@click.command()
@make_law_option("stretched-exponential")
@click.option(
    "--param",
    "-p",
    "params",
    type=_parse_parameter,
    metavar="NAME=NUMBER",
    multiple=True,
    help="A parameter of the law. Repeatable.  [default: the paper's fit to RockYou, for "
    "stretched-exponential, cdf-zipf and lognormal]",
)
@click.option("--accounts", "-n", default=100_000, show_default=True, help="The corpus's size.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["spectrum", "counts", "list"]),
    default="spectrum",
    show_default=True,
    help="counts is as uniq -c writes it, and list has a line for each account.",
)
@click.option("--output", "-o", type=OUTPUT, help="Write to this file, not to standard output.")
@seed_option
@json_option
def command(
    law: str | None,
    params: tuple[tuple[str, float], ...],
    accounts: int,
    output_format: str,
    output: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Draw a synthetic corpus from a law."""
    law = law or "stretched-exponential"
    values = dict(params) or _DEFAULT_PARAMS.get(law, {})
    spectrum = pwdist.simulate(law, values, accounts, rng=seed)
    result = {
        "law": law,
        "params": values,
        "accounts": spectrum.accounts,
        "distinct": spectrum.distinct,
        **spectrum.to_dict(),
    }
    if output or not as_json:
        with open_private_output(output) if output else nullcontext(sys.stdout.buffer) as file:
            file.writelines(chunk.encode() for chunk in _generate_chunks(spectrum, output_format))
    if as_json:
        click.echo(json.dumps(result))
