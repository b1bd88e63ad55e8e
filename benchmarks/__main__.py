"""Run the benchmarks and print them as Markdown tables."""

import importlib
from pathlib import Path

import click

from benchmarks.harness import Row

AREAS = sorted(
    path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if path.stem != "harness"
)


def _format_value(value: float, unit: str) -> str:
    return f"{value:,.0f} {unit}" if value >= 1000 else f"{value:.3g} {unit}".strip()


def _format_row(row: Row) -> str:
    peer = ratio = ""
    if row.peer_value is not None:
        peer = f"{row.peer}: {_format_value(row.peer_value, row.unit)}"
        if row.unit and row.value and row.peer_value:
            gain = (
                row.value / row.peer_value if row.higher_is_better else row.peer_value / row.value
            )
            ratio = _format_value(gain, "").strip() + "x"
    cells = row.label, _format_value(row.value, row.unit), peer, ratio
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


@click.command()
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option("--large", is_flag=True, help="Add the runs at ten times the default size.")
def main(areas: tuple[str, ...], large: bool) -> None:
    """Measure AREAS (all by default). Use an idle machine."""
    for area in areas or AREAS:
        click.echo(f"\n## {area.capitalize()}\n\n| what | pwdist | peer | gain |")
        click.echo("| --- | --- | --- | --- |")
        for row in importlib.import_module(f"benchmarks.{area}").run_benchmarks(large):
            click.echo(_format_row(row))


main()
