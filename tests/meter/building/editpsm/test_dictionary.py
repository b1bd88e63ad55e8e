import numpy as np
import pytest

import pwdist
from meter import Meter
from meter.building.editpsm.dictionary import choose_dictionary
from pwdist.errors import CorpusError

SITE_COUNTS = {"acme-rocks": 9, "пароль": 8, "acme2027": 5, "four-of-us": 4}


def test_dictionary_is_site_head_followed_by_public_list():
    passwords, weights = choose_dictionary(pwdist.read_corpus(SITE_COUNTS), None, 50)
    assert passwords == ["acme-rocks", "acme2027", *Meter.default().popular(48)]
    assert weights[:2].tolist() == [9, 5]
    assert (np.diff(weights) < 0).all()


def test_popular_corpus_replaces_site_head_and_applies_min_count(variant_corpus):
    assert choose_dictionary(variant_corpus, pwdist.read_corpus(SITE_COUNTS), 50)[0] == [
        "acme-rocks",
        "acme2027",
    ]


def test_ranked_list_is_accepted_in_order_only_if_public(variant_corpus, popular_words):
    with pytest.raises(CorpusError, match="5 accounts share"):
        choose_dictionary(variant_corpus, pwdist.read_corpus(popular_words, format="ranked"), 4)
    public = pwdist.read_corpus(popular_words, format="ranked", public=True)
    passwords, weights = choose_dictionary(variant_corpus, public, 4)
    assert passwords == popular_words[:4]
    assert weights.tolist() == [1, 1 / 2, 1 / 3, 1 / 4]


def test_popular_corpus_without_head_raises_corpus_error(variant_corpus, popular_words):
    with pytest.raises(CorpusError, match="20 accounts share"):
        choose_dictionary(variant_corpus, pwdist.read_corpus(popular_words * 4), 50)
