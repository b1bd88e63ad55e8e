import pwdist
from meter.evaluation.similarity import Similarity


def test_similarity_to_popular_passwords_is_weighted_by_accounts(monkeypatch):
    monkeypatch.setattr("meter.evaluation.similarity.POPULAR_PASSWORD_COUNT", 1)
    similarity = Similarity.from_corpus(
        pwdist.read_corpus({"monkey": 6, "monkeys12": 3, "qqq": 1}), 0
    )
    assert similarity.shares[[0, -1]].tolist() == [0.1, 0.6]
    assert 0.7 < similarity.values[1] == similarity.values[3] < 0.95
    assert similarity.median == 1
