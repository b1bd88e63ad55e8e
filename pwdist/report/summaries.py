"""Fits and their validation as tables."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from pwdist.fitting.fits import Fit
from pwdist.laws.spline import SPLINE
from pwdist.report.table import Table, format_integer, format_percent
from pwdist.validation.experiments import DeviationTrial, Sensitivity
from pwdist.validation.monte_carlo import SIGNIFICANCE
from pwdist.validation.verdict import Validation

_MAX_DEVIATION_ROWS = 10


def build_laws_table(fits: Sequence[Fit]) -> Table:
    """Format fits as a table.

    Args:
        fits: Fits to one corpus, with the selected one first.

    Returns:
        A table with a row for each law.
    """

    def format_parameters(fit: Fit) -> str:
        if fit.law == SPLINE:
            return f"z={fit.params['z']:.6g} and {len(fit.params) - 1} slopes"
        return " ".join(f"{name}={value:.6g}" for name, value in fit.params.items())

    def format_held_out_ks(fit: Fit) -> str:
        return "-" if fit.held_out_ks is None else f"{fit.held_out_ks:.6f}"

    note = "KS is the largest share of accounts that a law misplaces."
    if len(fits) > 1:
        note += (
            " Held-out KS is the same for a fit to part of the accounts, tested on the rest. "
            f"The choice is {fits[0].law}: no law predicts clearly better."
        )
    rows = [
        (fit.law, f"{fit.ks:.6f}", format_held_out_ks(fit), format_parameters(fit)) for fit in fits
    ]
    return Table("Fitted laws", ("law", "KS", "held-out KS", "parameters"), rows, note)


def build_intervals_table(fit: Fit, intervals: Mapping[str, tuple[float, float]]) -> Table:
    """Format bootstrap intervals as a table.

    Args:
        fit: A law fitted to the corpus.
        intervals: The result of `bootstrap` for `fit`, at the 95% level.

    Returns:
        A table with a row for each parameter.
    """
    rows = [
        (name, *(f"{value:.6g}" for value in (fit.params[name], *limits)))
        for name, limits in intervals.items()
    ]
    note = "They cover sampling noise, not the misfit of the law."
    return Table(f"95% intervals for {fit.law}", ("parameter", "value", "from", "to"), rows, note)


def build_comparisons_table(validation: Validation) -> Table:
    """Format likelihood ratio tests as a table.

    Args:
        validation: The result of `validate`.

    Returns:
        A table with a row for each alternative law, by descending log ratio.
    """
    rows = [
        (
            result.second,
            f"{result.log_ratio:+,.1f}",
            f"{result.pvalue:.2g}" if result.pvalue > 1e-9 else "<1e-09",
            result.favoured if result.is_decided else "neither",
        )
        for result in sorted(validation.comparisons, key=lambda result: -result.log_ratio)
    ]
    title = f"Likelihood ratios against {validation.mca.fit.law}"
    return Table(title, ("rival", "log ratio", "p", "favours"), rows)


def build_sensitivity_tables(result: Sensitivity) -> list[Table]:
    """Format the sensitivity experiments as tables.

    Args:
        result: The result of `sensitivity`.

    Returns:
        Five tables: subsample sizes, and point, interval, absolute and relative deviations.
    """
    sizes = [
        (
            format_integer(trial.accounts),
            f"{trial.ks:.6f}",
            f"{trial.null_min:.6f} to {trial.null_max:.6f}",
            f"{trial.bound:.6f}",
            _format_pvalue(trial.pvalue),
        )
        for trial in result.sizes
    ]
    points = [
        (
            str(point.rank),
            format_integer(point.observed),
            f"{point.expected:,.1f}",
            f"{point.deviation:+z.1%}",
        )
        for point in result.points[:_MAX_DEVIATION_ROWS]
    ]
    runs = [(f"{run.first} to {run.last}", f"{run.deviation:+z.1%}") for run in result.intervals]
    return [
        Table(
            f"The Monte Carlo test of {result.law}, by size of subsample",
            ("accounts", "KS", "KS by chance", "Theorem 1's bound", "p"),
            sizes,
            f"! marks a rejection: p is at most {SIGNIFICANCE}.",
        ),
        Table("Point-wise deviations", ("rank", "observed", "expected", "deviation"), points),
        Table("Runs of one sign", ("ranks", "least deviation"), runs),
        _build_deviations_table(
            "Absolute", result.absolute, "by that share of themselves, at most the real deviation"
        ),
        _build_deviations_table(
            "Relative", result.relative, "that share of the way to the real counts"
        ),
    ]


def _build_deviations_table(
    metric: str, trials: Sequence[DeviationTrial], description: str
) -> Table:
    rows = [
        (f"top {top}" if top else "all", *(_format_pvalue(trial.pvalue) for trial in row))
        for top, row in groupby(trials, lambda trial: trial.top)
    ]
    header = ("deviated", *dict.fromkeys(format_percent(trial.degree) for trial in trials))
    note = f"Corpora are drawn from the law, and their top counts moved {description}."
    return Table(f"{metric} deviations: the mean p-value", header, rows, note)


def _format_pvalue(pvalue: float) -> str:
    return f"{pvalue:.4f}{' !' if pvalue <= SIGNIFICANCE else ''}"
