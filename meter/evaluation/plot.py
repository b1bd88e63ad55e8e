"""Draw an evaluation: accuracy by rank, and similarity to the popular passwords."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from meter.evaluation.attackers import accuracy
from meter.evaluation.report import EvaluationReport, SampleScores
from meter.evaluation.similarity import BIN_EDGES, POPULAR_PASSWORD_COUNT, Similarity
from pwdist.errors import require_extra
from pwdist.files import open_private_output

with require_extra("plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

_LINE_STYLES = "-", "--", "-.", ":"


def save_plot(report: EvaluationReport, path: Path) -> None:
    """Plot an evaluation.

    Args:
        report: The evaluation's results.
        path: The output file, whose suffix selects the image format.
    """
    sample_results, similarities = report.sample_results, report.similarities
    row_count = 2 if similarities else 1
    figure = Figure(
        figsize=(12 if similarities else 7 * len(sample_results), 4.5 * row_count),
        layout="constrained",
    )
    subfigures = figure.subfigures(row_count, squeeze=False)[:, 0]
    accuracy_axes = subfigures[0].subplots(1, len(sample_results), sharey=True, squeeze=False)[0]
    for axes, sample_result in zip(accuracy_axes, sample_results, strict=True):
        _draw_accuracy(axes, sample_result)
    if similarities:
        _draw_similarity(*subfigures[1].subplots(1, 2), similarities=similarities)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    with open_private_output(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=120)


def _draw_accuracy(axes: Axes, sample_result: SampleScores) -> None:
    size = len(sample_result.sample.passwords)
    ranks = np.geomspace(min(10, size), size, 60).round().astype(int).tolist()
    lines = []
    for index, strength in enumerate(sample_result.strengths.values()):
        rank, weighted, _ = zip(*accuracy(sample_result.sample, strength, ranks), strict=True)
        lines += axes.plot(rank, weighted, linestyle=_LINE_STYLES[index % len(_LINE_STYLES)])
    axes.set(title=sample_result.title, xscale="log", xlabel="rank", ylabel="weighted Spearman")
    for label in axes.legend(lines, list(sample_result.strengths)).get_texts():
        label.set_parse_math(False)  # a name from a user's file may hold $ signs


def _draw_similarity(
    cumulative: Axes, binned: Axes, *, similarities: Mapping[str, Similarity]
) -> None:
    for name, similarity in similarities.items():
        cumulative.ecdf(similarity.values, label=name)
        binned.stairs(similarity.shares, BIN_EDGES, label=name, linewidth=1.5)
    for axes, title in (cumulative, "at most this similar"), (binned, "in each band"):
        axes.set(
            title=f"Accounts {title}",
            xlabel=f"2-gram cosine similarity to the closest of the top {POPULAR_PASSWORD_COUNT:,}",
            xlim=(0, 1.01),
        )
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="upper left")
