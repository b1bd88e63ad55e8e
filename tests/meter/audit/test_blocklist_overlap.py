import numpy as np
import pytest

import pwdist
from meter import Policy
from meter.audit import audit
from meter.audit.blocklist_overlap import find_blocklist_overlap
from meter.audit.blocklists import select_popular_passwords
from meter.blocklist import Blocklist

POPULAR = [f"{rank}-" + "x" * (rank % 12) for rank in range(200)]
OTHERS = [f"other-{index}" for index in range(1000)]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (POPULAR, True),
        (POPULAR[:50], True),
        ([text for text in POPULAR[:90] if len(text) >= 10], True),
        (POPULAR[:170] + OTHERS[:20], True),  # an earlier export
        ([text for text in POPULAR if len(text) >= 8] + OTHERS, True),
        (OTHERS, False),
        (POPULAR[::2], False),
        (POPULAR[:190] + OTHERS, False),
    ],
)
def test_list_made_from_corpus_is_detected(entries, expected):
    overlap = find_blocklist_overlap(Blocklist.from_passwords(entries), POPULAR, 8)
    assert (overlap is not None) == expected


def test_own_blocklist_gives_held_out_loss(strong_counts):
    """Tested on its own accounts, a list seems to leave only passwords with under 5 of them."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(600 / np.arange(1, 3001) ** 0.8)
    counts = {text: int(count) for text, count in zip(strong_counts, counts, strict=True) if count}
    corpus = pwdist.read_corpus(counts)
    popular = select_popular_passwords(corpus, 5)
    rare = list(corpus.passwords)[-300:]
    policies = {
        "own": Policy(min_guesses=1e6, blocklist=popular),
        "merged": Policy(min_guesses=1e6, blocklist=popular + rare),
    }
    result = audit(corpus, policies)
    own, merged = result.policies
    (swept,) = (policy for policy in result.sweep if policy.kind == "blocklist")
    assert own.online_loss == swept.online_loss
    assert own.blocklist == swept.blocklist == len(popular)
    assert own.refused.high < corpus.counts[: len(popular)].sum() / corpus.accounts
    assert own.refused.accounts < 0.6 * corpus.accounts
    assert merged.refused_share > own.refused_share
    assert any("blocklist seems to come from" in note for note in result.notes)


def test_outside_blocklist_is_applied_unchanged(mixed_corpus):
    entries = mixed_corpus.passwords[0:40:4] + OTHERS
    result = audit(
        mixed_corpus, {"outside": Policy(min_length=0, min_guesses=1, blocklist=entries)}
    )
    expected = mixed_corpus.counts[0:40:4].sum() / mixed_corpus.accounts
    assert result.policies[0].refused_share == pytest.approx(expected)
    assert not any("blocklist" in note for note in result.notes)
