"""Plots of fits to one corpus. Each draws on a matplotlib axis, and returns it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pwdist.errors import require_extra
from pwdist.fitting.coverage import compute_max_useful_blocklist_size, get_max_blocklist_size
from pwdist.fitting.fits import Fit
from pwdist.fitting.spectrum_likelihood import FrequencyClasses
from pwdist.guessing.curve import GuessingCurve
from pwdist.report.curves import compute_observed_curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OBSERVED_STYLE: dict[str, Any] = {"color": "black", "label": "observed"}


def create_axes() -> Axes:
    """Create axes on a new figure, which needs neither pyplot nor a display.

    Raises:
        MissingExtraError: matplotlib is not installed.
    """
    with require_extra("plot"):
        from matplotlib.figure import Figure

    figure = Figure(figsize=(4.4, 3.7))  # small, so that its text can be read on a phone
    figure.subplots_adjust(left=0.2, right=0.97, bottom=0.14, top=0.97)
    return figure.add_subplot()


def plot_cdf(fits: Fit | Sequence[Fit], ax: Axes | None = None) -> Axes:
    """Plot the empirical CDF and each fit's `sample_cdf`, on log-log axes.

    Args:
        fits: Fits to one corpus.
        ax: The axes to draw on. By default, those of a new figure.

    Returns:
        The axes.

    Raises:
        MissingExtraError: matplotlib is not installed.
    """
    fits, ax = _as_fit_sequence(fits), ax or create_axes()
    ranks, shares = compute_observed_curve(fits[0])
    ax.loglog(ranks, shares, linewidth=5, alpha=0.25, **_OBSERVED_STYLE)
    for fit in fits:
        ax.loglog(ranks, fit.sample_cdf(ranks), label=fit.law)
    return label_axes(ax, "rank", "share of accounts")


def plot_residuals(fits: Fit | Sequence[Fit], ax: Axes | None = None) -> Axes:
    """Plot each fit's `sample_cdf` minus the empirical CDF. The extremum is the KS distance.

    Args:
        fits: Fits to one corpus.
        ax: The axes to draw on. By default, those of a new figure.

    Returns:
        The axes.

    Raises:
        MissingExtraError: matplotlib is not installed.
    """
    fits, ax = _as_fit_sequence(fits), ax or create_axes()
    ranks, shares = compute_observed_curve(fits[0])
    ax.axhline(0, color="black", linewidth=0.8)
    for fit in fits:
        ax.semilogx(ranks, fit.sample_cdf(ranks) - shares, label=fit.law)
    return label_axes(ax, "rank", "share of accounts, expected minus observed")


def plot_spectrum(fits: Fit | Sequence[Fit], ax: Axes | None = None) -> Axes:
    """Plot the observed and expected multiplicities, averaged over frequency classes.

    Args:
        fits: Fits to one corpus.
        ax: The axes to draw on. By default, those of a new figure.

    Returns:
        The axes.

    Raises:
        MissingExtraError: matplotlib is not installed.
    """
    fits, ax = _as_fit_sequence(fits), ax or create_axes()
    classes = FrequencyClasses(fits[0].observed)
    upper_bounds = np.append(
        fits[0].observed.spectrum.frequencies[0], classes.lower_bounds[:-1] - 1
    )
    counts, class_widths = (
        np.sqrt(classes.lower_bounds * upper_bounds),
        upper_bounds - classes.lower_bounds + 1,
    )
    ax.loglog(
        counts, classes.counts / class_widths, "o", markersize=4, alpha=0.45, **_OBSERVED_STYLE
    )
    for fit in fits:
        ax.loglog(
            counts,
            classes.compute_means(fit.compute_expected_spectra())[0] / class_widths,
            label=fit.law,
        )
    return label_axes(ax, "times seen", "passwords with that count", is_y_percentage=False)


def plot_losses(
    fit: Fit, ax: Axes | None = None, *, blocklists: Sequence[int] | None = None
) -> Axes:
    """Plot the share of accounts compromised by guess count. Dashed lines are extrapolated.

    Args:
        fit: A law fitted to the corpus.
        ax: The axes to draw on. By default, those of a new figure.
        blocklists: The blocklist sizes. By default 0, 100 and the longest writable one.

    Returns:
        The axes.

    Raises:
        FitError: The fit would understate the risk.
        MissingExtraError: matplotlib is not installed.
    """
    ax, curve = ax or create_axes(), GuessingCurve(fit)
    max_useful_size = compute_max_useful_blocklist_size(fit.observed)
    max_writable_size = get_max_blocklist_size(fit.observed)
    requested_sizes = (
        (0, min(100, max_writable_size), max_writable_size) if blocklists is None else blocklists
    )
    guesses = np.unique(np.geomspace(1, 1e6, 200).round())
    for size in sorted({min(size, max_useful_size) for size in requested_sizes}):
        losses = curve.compute_loss(size, guesses)
        is_observed_rank = guesses + size <= fit.observed.spectrum.distinct
        label = f"top {size:,} blocked" if size else "no blocklist"
        (line,) = ax.loglog(guesses[is_observed_rank], losses[is_observed_rank], label=label)
        ax.loglog(guesses, losses, "--", color=line.get_color())
    return label_axes(ax, "guesses at each account", "share of accounts lost")


def _as_fit_sequence(fits: Fit | Sequence[Fit]) -> Sequence[Fit]:
    return [fits] if isinstance(fits, Fit) else fits


def label_axes(ax: Axes, x_label: str, y_label: str, *, is_y_percentage: bool = True) -> Axes:
    """Add axis labels, a grid and a legend.

    Args:
        ax: The axes to modify.
        x_label: The label of the x axis.
        y_label: The label of the y axis.
        is_y_percentage: Format the y values, which are fractions, as percentages.

    Returns:
        `ax`.
    """
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.minorticks_off()
    if is_y_percentage:
        ax.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 12):g}%")
    ax.grid(alpha=0.25)
    ax.legend(fontsize="small")
    return ax
