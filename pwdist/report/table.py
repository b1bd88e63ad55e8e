"""Tables with text and HTML renderings, and number formatting."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

_TERMINAL_WIDTH = 92
_MAX_NARROW_COLUMNS = 3


def wrap_paragraphs(text: str) -> str:
    """Wrap text for a terminal, without breaking at hyphens.

    Args:
        text: One paragraph per line.

    Returns:
        The paragraphs, separated by blank lines.
    """
    lines = text.splitlines()
    return "\n\n".join(
        textwrap.fill(line, _TERMINAL_WIDTH, break_on_hyphens=False) for line in lines
    )


@dataclass(frozen=True)
class Table:
    """A table of formatted cells.

    Attributes:
        title: The heading.
        header: The column names.
        rows: The cells, as plain text.
        note: A paragraph below the table.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def render_text(self) -> str:
        """Render the table as aligned plain text."""
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
        ]
        return "\n".join([self.title, *lines, wrap_paragraphs(self.note)]).rstrip()

    def render_html(self) -> str:
        """Render the table as HTML. Each cell has a `data-label`, which narrow screens display."""

        def render_cells(cells: Sequence[str]) -> str:
            labelled = zip(map(escape, self.header), map(escape, cells), strict=True)
            return "".join(f'<td data-label="{label}">{cell}</td>' for label, cell in labelled)

        css_class = "wide" if len(self.header) > _MAX_NARROW_COLUMNS else "narrow"
        header = "".join(f"<th>{escape(label)}</th>" for label in self.header)
        rows = "".join(f"<tr>{render_cells(row)}</tr>" for row in self.rows)
        return (
            f"<h3>{escape(self.title)}</h3>"
            f"<table class={css_class}><thead><tr>{header}</tr></thead>"
            f"<tbody>{rows}</tbody></table>"
            f"<p class=note>{escape(self.note)}</p>"
        )


def format_tables(tables: Sequence[Table], notes: Sequence[str] = ()) -> str:
    """Render tables and notes for a terminal.

    Args:
        tables: The tables.
        notes: Paragraphs that follow them.

    Returns:
        The text, without a trailing newline.
    """
    return "\n\n".join([*(table.render_text() for table in tables), *map(wrap_paragraphs, notes)])


def format_percent(share: float) -> str:
    """Format a share as a percentage with three significant digits.

    Args:
        share: A fraction in [0, 1].

    Returns:
        Text such as "1.23%", or "<0.0001%" for a smaller positive share.
    """
    if 0 < share < 1e-6:
        return "<0.0001%"
    return f"{100 * share:.3g}%"


def format_percent_range(low: float, high: float) -> str:
    """Format an interval of shares.

    Args:
        low: The lower limit, as a fraction.
        high: The upper limit.

    Returns:
        Text such as "1% to 2.5%".
    """
    return f"{format_percent(low)} to {format_percent(high)}"


def format_guess_count(count: float) -> str:
    """Format a guess count with its unit.

    Args:
        count: The number of guesses.

    Returns:
        Text such as "1 guess" or "1,000 guesses".
    """
    return "1 guess" if count == 1 else f"{format_integer(count)} guesses"


def format_integer(number: float) -> str:
    """Format a number without decimals.

    Args:
        number: The value to round.

    Returns:
        The digits with thousands separators, or scientific notation from 10^12.
    """
    return f"{number:,.0f}" if number < 1e12 else f"{number:.1e}"
