"""The parametric bootstrap: synthetic corpora drawn from a fit, and refitted."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pwdist.errors import SettingError
from pwdist.fitting.empirical_cdf import EmpiricalCdf
from pwdist.fitting.estimators import estimate_point
from pwdist.fitting.fits import Fit
from pwdist.progress import create_progress_bar
from pwdist.sampling import Sampler
from pwdist.spectrum import Floats, Seed, Spectrum

MAX_REPLICATES = 1_000_000
_BATCH_SIZE = 10  # each batch has a generator of its own, whichever thread runs it

type Measure = Callable[[Spectrum, np.random.Generator], Floats]


def refit_replicate(fit: Fit, drawn: Spectrum) -> Floats:
    """Fit a replicate with the method and the truncation of the original fit.

    Args:
        fit: The original fit.
        drawn: The replicate's spectrum.

    Returns:
        The replicate's KS distance, followed by its parameters.
    """
    real, law = fit.observed, fit.family
    observed = EmpiricalCdf(
        drawn if real.is_complete else drawn.keep_top_passwords(real.spectrum.distinct),
        drawn.accounts,
    )
    point = estimate_point(observed, law, fit.method, start=fit.point)
    return np.array([observed.compute_ks_distance_at(law, point), *law.point_to_parameters(*point)])


def run_replicates(
    fit: Fit,
    replicates: int,
    *,
    rng: Seed,
    threads: int | None,
    progress: bool,
    measure: Measure | None = None,
) -> Floats:
    """Draw synthetic corpora from a fit, and compute statistics on each.

    Args:
        fit: A law fitted to the corpus.
        replicates: The number of synthetic corpora to draw and refit.
        rng: A seed or a random generator.
        threads: The worker thread count. It does not affect the result.
        progress: Show a progress bar on a terminal.
        measure: Maps a replicate and a generator to statistics. By default, `refit_replicate`.

    Returns:
        A row of statistics for each replicate.

    Raises:
        SettingError: `replicates` is not in [1, `MAX_REPLICATES`], or `threads` is below 1.
    """
    if not 1 <= replicates <= MAX_REPLICATES:
        raise SettingError(f"replicates must be in [1, {MAX_REPLICATES:,}], got {replicates}.")
    if threads is not None and threads < 1:
        raise SettingError(f"threads must be at least 1, got {threads}.")
    sampler = Sampler(fit.cdf, fit.accounts)
    compute_row = measure or (lambda drawn, _: refit_replicate(fit, drawn))

    def run_batch(size: int, generator: np.random.Generator) -> list[Floats]:
        return [compute_row(sampler.draw(generator), generator) for _ in range(size)]

    sizes = [min(_BATCH_SIZE, replicates - offset) for offset in range(0, replicates, _BATCH_SIZE)]
    generators = np.random.default_rng(rng).spawn(len(sizes))
    rows: list[Floats] = []
    with (
        ThreadPoolExecutor(threads or min(os.cpu_count() or 1, 2)) as pool,
        create_progress_bar(f"Refitting {fit.law}", replicates, show=progress) as bar,
    ):
        for batch in pool.map(run_batch, sizes, generators):
            rows += batch
            bar.update(len(batch))
    return np.array(rows)


def bootstrap(
    fit: Fit,
    *,
    replicates: int = 200,
    level: float = 0.95,
    rng: Seed = 0,
    threads: int | None = None,
    progress: bool = False,
) -> dict[str, tuple[float, float]]:
    """Compute percentile intervals for a fit's parameters, by the parametric bootstrap.

    Resampling the accounts would turn many singletons into pairs, and bias every fit.

    Args:
        fit: A law fitted to the corpus.
        replicates: The number of synthetic corpora to draw and refit.
        level: The confidence level, in (0, 1).
        rng: A seed or a random generator.
        threads: The worker thread count. It does not affect the result.
        progress: Show a progress bar on a terminal.

    Returns:
        The lower and upper limit for each parameter name.

    Raises:
        SettingError: `level`, `replicates` or `threads` is out of range.
    """
    if not 0 < level < 1:
        raise SettingError(f"level must be in (0, 1), got {level}.")
    rows = run_replicates(fit, replicates, rng=rng, threads=threads, progress=progress)
    # Refitting smooths a spline a second time, so the spread is centred on the fit itself.
    values = rows[:, 1:] - np.median(rows[:, 1:], axis=0) + list(fit.params.values())
    lows, highs = np.quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=0).tolist()
    return dict(zip(fit.params, zip(lows, highs, strict=True), strict=True))
