import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pwdist import CorpusError, SettingError, Spectrum


def expand_counts(spectrum):
    return tuple(np.repeat(spectrum.frequencies, spectrum.multiplicities).tolist())


def test_rows_are_merged_and_sorted():
    spectrum = Spectrum([1, 5, 1, 0, 3], [2, 1, 4, 9, 0])
    assert expand_counts(spectrum) == (5, 1, 1, 1, 1, 1, 1)
    assert (spectrum.accounts, spectrum.distinct, spectrum.count_with_frequency(1)) == (11, 7, 6)
    assert spectrum.get_count_at_rank([1, 2, 7, 8]).tolist() == [5, 1, 1, 0]
    assert expand_counts(spectrum.keep_top_passwords(3)) == (5, 1, 1)
    assert pickle.loads(pickle.dumps(spectrum)) == spectrum


@pytest.mark.parametrize("counts", [[-1], [1.5], [np.nan], [[1]], ["1"], [10**12, 10**12]])
def test_invalid_counts_raise_corpus_error(counts):
    with pytest.raises(CorpusError):
        Spectrum.from_counts(counts)


@given(st.lists(st.integers(1, 300), max_size=60), st.floats(0, 1))
def test_split_has_exact_size_and_preserves_account_total(counts, share):
    spectrum = Spectrum.from_counts(counts)
    part, rest = spectrum.split(share, rng=0)
    assert part.accounts == round(share * spectrum.accounts)
    assert part.accounts + rest.accounts == spectrum.accounts
    assert max(part.distinct, rest.distinct) <= spectrum.distinct <= part.distinct + rest.distinct


@pytest.mark.parametrize(
    "draw",
    [
        lambda spectrum, rng: spectrum.subsample(7, rng=rng),
        lambda spectrum, rng: spectrum.drop_accounts(11, rng=rng),
    ],
)
def test_subsample_is_drawn_without_replacement(draw):
    counts, rng = [6, 3, 3, 2, 1, 1, 1, 1], np.random.default_rng(0)
    spectrum = Spectrum.from_counts(counts)
    actual = Counter(expand_counts(draw(spectrum, rng)) for _ in range(1500))
    rows = rng.multivariate_hypergeometric(counts, 7, size=20_000)
    expected = Counter(tuple(sorted(filter(None, row), reverse=True)) for row in rows.tolist())
    table = [(actual[shape], frequency) for shape, frequency in expected.items() if frequency > 100]
    assert stats.chi2_contingency(table).pvalue > 0.01


def test_oversized_subsample_raises_setting_error():
    with pytest.raises(SettingError, match=r"accounts must be in \[0, 3\], got 4"):
        Spectrum([3], [1]).subsample(4)
