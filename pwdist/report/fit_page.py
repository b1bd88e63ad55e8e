"""The report on a fit. It is made from counts alone, so it can show no password."""

import os
from collections.abc import Sequence

from pwdist.advice import Advice, advise
from pwdist.fitting.fits import Fit
from pwdist.guessing.bounds import compare_fit_with_bounds
from pwdist.report import plots
from pwdist.report.advice_tables import build_advice_tables, build_bounds_table, describe_verdict
from pwdist.report.page import (
    Page,
    Step,
    build_blocklist_step,
    render_details,
    render_figure,
    render_heading,
    render_paragraph,
)
from pwdist.report.summaries import build_laws_table
from pwdist.report.table import format_percent
from pwdist.targets import ONLINE_GUESSES

_MAX_PLOTTED_LAWS = 4
_PLOT_EXPLANATION = (
    "Passwords are ranked by how many accounts use them. Each line is the curve that a law leads "
    "us to expect of a corpus of this size, ranked by its own counts as this one is. Residuals "
    "above zero mean that the law overstates how many accounts share the top passwords. The "
    "spectrum shows the same data by count: on its left are the passwords that were seen once."
)


def write_report(
    fits: Sequence[Fit],
    path: str | os.PathLike[str],
    *,
    corpus_name: str = "CORPUS",
    corpus_format: str = "list",
) -> None:
    """Write an HTML report of advice, fits and plots.

    Args:
        fits: Fits to one corpus. The advice uses the first.
        path: The output file, which is replaced atomically.
        corpus_name: The corpus's name in the heading and in suggested commands.
        corpus_format: The corpus's `--format`, which determines the commands that can run on it.

    Raises:
        FitError: The first fit would understate the risk.
        MissingExtraError: matplotlib is not installed.
        OSError: `path` cannot be written.
    """
    selected_fit, plotted_fits = fits[0], fits[:_MAX_PLOTTED_LAWS]
    advice = advise(selected_fit)
    losses, intervals, blocklists, throttles, metrics = build_advice_tables(advice)
    bounds = compare_fit_with_bounds(selected_fit)
    body = [
        render_heading("What a blocklist and a limit on guesses buy"),
        render_figure(plots.plot_losses(selected_fit), "Losses. Dashes are extrapolated."),
        losses.render_html(),
        blocklists.render_html(),
        throttles.render_html(),
        render_details(
            "Intervals and guessing metrics", intervals.render_html(), metrics.render_html()
        ),
        render_details(
            "How well the laws fit",
            build_laws_table(fits).render_html(),
            build_bounds_table(selected_fit.law, bounds).render_html() if bounds else "",
            render_figure(
                plots.plot_cdf(plotted_fits), "The share of accounts that use a top password."
            ),
            render_figure(
                plots.plot_residuals(plotted_fits), "Residuals. The largest swing is the KS."
            ),
            render_figure(plots.plot_spectrum(plotted_fits), "The spectrum of counts."),
            render_paragraph(_PLOT_EXPLANATION),
        ),
    ]
    Page(
        title="How guessable are this site's passwords?",
        corpus_name=corpus_name,
        accounts=selected_fit.accounts,
        figures=_build_headline_figures(advice),
        findings=[
            describe_verdict(advice),
            f"These estimates use the {selected_fit.law} law, which describes the corpus to within "
            f"{format_percent(selected_fit.ks)} of its accounts.",
        ],
        steps=_build_next_steps(advice, corpus_name, corpus_format),
        body=body,
        warnings=selected_fit.duplication.make_notes(),
    ).write(path)


def _build_headline_figures(advice: Advice) -> list[tuple[str, str]]:
    losses_by_size = {
        loss.blocklist: loss.share for loss in advice.losses if loss.guesses == ONLINE_GUESSES
    }
    figures = [
        (
            format_percent(losses_by_size[0]),
            f"of accounts would fall to the best possible {ONLINE_GUESSES} guesses",
        )
    ]
    if size := advice.writable_blocklist:
        figures.append(
            (format_percent(losses_by_size[size]), f"would, with the site's top {size:,} blocked")
        )
    return figures


def _build_next_steps(advice: Advice, corpus_name: str, corpus_format: str) -> list[Step]:
    if corpus_format in ("spectrum", "counts"):
        purpose = "An audit needs the passwords. Without them, serve the default policy."
        return [Step(purpose, "pwdist serve")]
    purpose, options = "Audit the site, and follow that report to deploy the advised policy.", ""
    if corpus_format == "digests":
        purpose += " It needs a collection's strengths.json, from pwdist collect --strengths."
        options = " --strengths strengths.json"
    audit_step = Step(purpose, f"pwdist audit {corpus_name}{options} --report audit.html")
    blocklist_steps = [build_blocklist_step(corpus_name)] if advice.writable_blocklist else []
    return [*blocklist_steps, audit_step]
