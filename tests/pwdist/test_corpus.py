import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pwdist import Corpus, SettingError, Spectrum, read_corpus
from pwdist.corpus import PackedPasswords

TABLE = {"secret": 30, "é": 8, "b": 1, "a": 1}


def get_password_counts(corpus):
    return Counter(dict(zip(corpus.passwords, corpus.counts.tolist(), strict=True)))


def test_passwords_are_a_sequence_and_absent_from_repr():
    corpus = pickle.loads(pickle.dumps(read_corpus(TABLE)))
    passwords = corpus.passwords
    assert (passwords[0], passwords[-1], passwords[np.int64(1)]) == ("secret", "b", "é")
    assert (passwords[1:3], passwords[9:], passwords.index("a")) == (["é", "a"], [], 2)
    with pytest.raises(IndexError):
        passwords[4]
    assert "secret" not in f"{corpus!r} {passwords!r} {corpus.summary()}"


@given(st.floats(0, 1), st.integers(0, 99))
def test_split_assigns_every_account_to_one_part(share, seed):
    first, rest = read_corpus(TABLE).split(share, rng=seed)
    assert first.accounts == round(share * 40)
    assert get_password_counts(first) + get_password_counts(rest) == TABLE


def test_tie_order_in_a_split_does_not_leak_other_counts():
    corpus = read_corpus({f"{number:03}": 1 + number // 20 for number in range(200)})
    part = get_password_counts(corpus.split(0.3, rng=0)[0])
    assert list(part) == sorted(part, key=lambda password: (-part[password], password))


def test_subsample_is_hypergeometric():
    corpus, rng = read_corpus(TABLE), np.random.default_rng(0)
    drawn = [get_password_counts(corpus.subsample(10, rng=rng))["é"] for _ in range(1500)]
    law = stats.hypergeom(40, 8, 10)
    assert np.mean(drawn) == pytest.approx(law.mean(), abs=0.1)
    assert np.var(drawn) == pytest.approx(law.var(), rel=0.12)


def test_split_includes_digest_only_passwords():
    corpus = Corpus.from_table(
        PackedPasswords.pack([b"a"]), np.array([3000]), Spectrum([1], [1000])
    )
    first, rest = corpus.split(0.5, rng=0)
    assert (first.accounts, rest.accounts, first.distinct + rest.distinct) == (2000, 2000, 1002)
    assert first.counts[0] == pytest.approx(1500, abs=60)


@pytest.mark.parametrize("source", [{"a": 4 * 10**9, "b": 10**9}, [4 * 10**9, 10**9]])
def test_subsample_supports_over_a_billion_accounts(source):
    assert read_corpus(source).subsample(10**9 + 1, rng=0).accounts == 10**9 + 1


def test_out_of_range_sample_size_or_share_raises_setting_error():
    with pytest.raises(SettingError):
        read_corpus(TABLE).subsample(41)
    with pytest.raises(SettingError):
        read_corpus(TABLE).split(1.5)


def test_subsample_preserves_ranked_and_public_flags():
    part = read_corpus(["z", "a", "m", "b"], format="ranked", public=True).subsample(3, rng=0)
    assert (part.ranked, part.public) == (True, True)
