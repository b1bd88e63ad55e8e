"""The layout of every report: one responsive HTML file with no script or external resource."""

import base64
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from pwdist.files import open_private_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HTML_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">"""


class Step(NamedTuple):
    """A suggested next step.

    Attributes:
        purpose: One sentence on what the step does.
        command: The shell command.
    """

    purpose: str
    command: str


def build_blocklist_step(corpus_name: str) -> Step:
    """Create the step that writes `blocklist.txt`, so that every report means the same list.

    Args:
        corpus_name: The corpus, as shell arguments.

    Returns:
        The step.
    """
    return Step("Write the site's blocklist.", f"pwdist blocklist {corpus_name} -o blocklist.txt")


@dataclass(frozen=True)
class Page:
    """A report. Every field except `body` is plain text, which is escaped.

    Attributes:
        title: The main heading.
        corpus_name: The corpus's name.
        accounts: The corpus's account count.
        figures: The headline values, each with its description.
        findings: Paragraphs that follow the headline values.
        steps: The suggested commands.
        body: HTML fragments from this module's functions and `Table.render_html`.
        warnings: Paragraphs shown before everything else.
    """

    title: str
    corpus_name: str
    accounts: int
    figures: Sequence[tuple[str, str]]
    findings: Sequence[str]
    steps: Sequence[Step]
    body: Sequence[str]
    warnings: Sequence[str] = ()

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page as UTF-8, with today's date.

        Args:
            path: The output file, which is replaced atomically.

        Raises:
            OSError: `path` cannot be written.
        """
        style = files("pwdist.report").joinpath("page.css").read_text("utf-8")
        origin = f"{self.corpus_name} · {self.accounts:,} accounts · {date.today().isoformat()}"
        parts = [
            _HTML_HEAD,
            f"<title>{escape(self.title)}</title>\n<style>{style}</style>",
            f"<h1>{escape(self.title)}</h1><p class=origin>{escape(origin)}</p>",
            *(f"<p class=warning>{escape(warning)}</p>" for warning in self.warnings),
            render_heading("How exposed the site is"),
            "<div class=figures>",
            *(
                f"<p><strong>{escape(value)}</strong> {escape(meaning)}</p>"
                for value, meaning in self.figures
            ),
            "</div>",
            *map(render_paragraph, self.findings),
            render_heading("What to run next"),
            "<ol>",
            *(
                f"<li>{escape(purpose)}{_render_command(command)}</li>"
                for purpose, command in self.steps
            ),
            "</ol>",
            *self.body,
        ]
        with open_private_output(path) as file:
            file.write("\n".join(parts).encode(errors="replace"))


def _render_command(text: str) -> str:
    """Wrap each option in `<code>`, which prevents line breaks at its hyphens."""
    return "<pre>" + re.sub(r"(?<= )-[\w-]+", r"<code>\g<0></code>", escape(text)) + "</pre>"


def render_heading(text: str) -> str:
    """Render a section heading.

    Args:
        text: Plain text.

    Returns:
        An `<h2>` element.
    """
    return f"<h2>{escape(text)}</h2>"


def render_paragraph(text: str) -> str:
    """Render a paragraph.

    Args:
        text: Plain text.

    Returns:
        A `<p>` element.
    """
    return f"<p>{escape(text)}</p>"


def render_details(title: str, *parts: str) -> str:
    """Render a collapsed section.

    Args:
        title: The summary, as plain text.
        *parts: The content, as HTML fragments.

    Returns:
        A `<details>` element.
    """
    return f"<details><summary>{escape(title)}</summary>{''.join(parts)}</details>"


def render_figure(ax: Axes, caption: str) -> str:
    """Render a plot as an embedded SVG image.

    Args:
        ax: Axes of the figure to render.
        caption: Plain text.

    Returns:
        A `<figure>` element.
    """
    figure, svg_buffer = ax.get_figure(root=True), io.BytesIO()
    assert figure is not None
    figure.savefig(svg_buffer, format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(svg_buffer.getvalue()).decode()
    alt = escape(f"A plot of {ax.get_ylabel()} against {ax.get_xlabel()}")
    image = f'<img alt="{alt}" src="{source}">'
    return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
