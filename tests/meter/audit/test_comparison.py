from dataclasses import replace

from meter.audit import audit, compare


def test_compare_flags_only_differences_between_distinct_populations(
    mixed_audit, mixed_corpus, site_corpus
):
    first, second = (audit(part, ["default"]) for part in mixed_corpus.split(0.2, rng=0))
    assert not any(difference.significant for difference in compare(first, second))
    weaker_audit = audit(site_corpus.subsample(500, rng=0), ["default"])
    weaker = compare(mixed_audit, weaker_audit)[0]
    assert weaker.measure == "refused by default"
    assert weaker.significant
    assert weaker.second.share > weaker.first.share
    other_release = replace(weaker_audit, model_shares={"another release": 1.0})
    assert not any(difference.significant for difference in compare(mixed_audit, other_release))
