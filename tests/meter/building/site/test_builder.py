import random

import numpy as np
import pytest

import pwdist
from meter import Meter, Policy
from meter.building.popular import compute_rank_probabilities
from meter.model.characters import PackedStrings
from meter.model.formats import open_model
from meter.model.trie import HEAD, LEXICON, Trie
from pwdist.corpus import PackedPasswords


def test_head_guess_numbers_equal_count_ranks(site_meter, site_counts):
    head = {password: count for password, count in site_counts.items() if count >= 5}
    for password, count in head.items():
        rank = 1 + sum(other > count for other in head.values())
        assert site_meter.check(password).guesses_log10 == pytest.approx(np.log10(rank), abs=0.001)
    assert site_meter.check("Hw3plomz").guesses_log10 == site_meter.check("Jq8frelt").guesses_log10


def test_user_input_lowers_guesses_of_head_password(site_meter):
    assert (
        site_meter.check("five-Ubzq", ["five-Ubzq"]).guesses_log10
        < site_meter.check("five-Ubzq").guesses_log10
    )


def test_tail_learns_site_specific_words(site_meter, default_meter):
    assert default_meter.check("Vornqueel2031").acceptable
    assert not site_meter.check("Vornqueel2031").acceptable


def test_globally_popular_passwords_stay_weak_with_large_head(default_meter):
    rng = random.Random(0)
    counts = {f"{rng.getrandbits(60):X}": int(800 / rank**0.5) for rank in range(1, 20_000)}
    meter = Meter.build(
        pwdist.read_corpus(counts), law="lognormal", total_accounts=sum(counts.values())
    )
    assert [meter.check(p).score for p in ("password", "qwerty", "iloveyou")] == [0, 0, 0]
    popular = default_meter.popular(10_000)
    assert not meter.check_many(popular).acceptable.any()
    assert not meter.check("Password2027!").acceptable


def test_digest_rows_count_toward_ranks(tmp_path):
    rows = [f",{rank:064x},{3000 // rank}" for rank in range(1, 3000)]
    (tmp_path / "counts.csv").write_text(
        "\n".join(["password,digest,count", "xk7-Tarvo,,31", *rows])
    )
    meter = Meter.build(pwdist.read_corpus(tmp_path / "counts.csv"), law="lognormal")
    assert 10 ** meter.check("xk7-Tarvo").guesses_log10 == pytest.approx(94, abs=0.5)


def test_model_omits_passwords_below_min_count(site_meter, default_meter, tmp_path):
    site_meter.save(tmp_path / "site.pwm")
    stored = (tmp_path / "site.pwm").read_bytes()
    assert b"five-Ubzq" in stored
    assert b"ykzr" not in stored.lower()
    trie = Trie(open_model(tmp_path / "site.pwm")["site.trie"])
    assert (
        trie.find_payloads(HEAD, PackedStrings.from_strings(["five-Ubzq", "four-Ykzr"])) > 0
    ).tolist() == [True, False]
    assert not trie.find_payloads(LEXICON, PackedStrings.from_strings(["four-ykzr", "ykzr"])).any()
    assert (
        site_meter.check("four-Ykzr").guesses_log10
        > default_meter.check("four-Ykzr").guesses_log10 - 1
    )


@pytest.mark.parametrize(("passwords", "is_stored"), [(4, False), (5, True)])
def test_fragment_requires_five_distinct_passwords(site_counts, tmp_path, passwords, is_stored):
    planted = {f"qwombrix{digit}": 4 for digit in range(passwords)}
    Meter.build(pwdist.read_corpus(site_counts | planted), law="lognormal").save(tmp_path / "m")
    trie = Trie(open_model(tmp_path / "m")["site.trie"])
    assert (
        bool(trie.find_payloads(LEXICON, PackedStrings.from_strings(["qwombrix"]))[0]) == is_stored
    )


def test_unicode_equivalent_passwords_are_counted_together(site_counts):
    corpus = pwdist.read_corpus(site_counts | {"zébrulon-X4": 3, "ze\u0301brulon-X4": 3})
    assert Meter.build(corpus, law="lognormal").check("zébrulon-X4").score == 0


def test_model_file_is_independent_of_row_order(site_meter, site_counts, tmp_path):
    rows = list(site_counts.items())
    random.Random(0).shuffle(rows)
    Meter.build(pwdist.read_corpus(dict(rows)), law="stretched-exponential").save(tmp_path / "a")
    site_meter.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("share", [0.1, 0.3, 0.6, 0.8, 0.95])
def test_min_cracked_share_refuses_that_share_of_accounts(site_meter, site_corpus, share):
    policy = Policy(min_length=0, min_guesses=1, min_cracked_share=share)
    refused = ~site_meter.with_policy(policy).check_many(site_corpus.passwords).acceptable
    assert np.average(refused, weights=site_corpus.counts) == pytest.approx(share, abs=0.02)


def test_cracked_share_is_extrapolated_only_beyond_corpus(site_meter):
    assert not site_meter.check("harbour71").extrapolated
    assert site_meter.check("kq8Zr2vNx7LwP4").extrapolated


def test_cracked_share_does_not_reveal_rare_password(site_meter, site_counts):
    rare = [password for password, count in site_counts.items() if count < 5]
    baseline, unusual = (
        Meter.build(pwdist.read_corpus(site_counts | {password: 4}), law="lognormal")
        for password in (rare[0] + "1", "kq8Zr2vNx7LwP4")
    )
    neighbours = ["kq8Zr2vNx7LwP", "kq8Zr2vNx7LwP4", "kq8Zr2vNx7LwP4z"]
    steps = [np.diff(meter.check_many(neighbours).cracked_share) for meter in (baseline, unusual)]
    assert np.abs(steps[0] - steps[1]).max() < 1 / sum(site_counts.values())


@pytest.mark.parametrize("law", ["cdf-zipf", "stretched-exponential"])
def test_counts_only_corpus_takes_cracked_share_from_law(site_corpus, law):
    counts = pwdist.read_corpus(site_corpus.counts)
    result = Meter.build(counts, law=law).check("harbour71")
    expected = pwdist.fit(counts, law).cdf(10**result.guesses_log10)
    assert result.cracked_share == pytest.approx(expected, abs=0.002)
    assert result.extrapolated


def test_counts_only_corpus_keeps_default_guess_numbers(default_meter, site_counts):
    counts = pwdist.read_corpus(np.array(list(site_counts.values())))
    result, baseline = (
        Meter.build(counts, law="lognormal").check("harbour71"),
        default_meter.check("harbour71"),
    )
    assert result.guesses_log10 == baseline.guesses_log10
    assert result.cracked_share != pytest.approx(baseline.cracked_share, abs=0.01)


def test_ranked_list_takes_probabilities_from_law(tmp_path):
    words = [
        "".join(random.Random(seed).choices("bcdfghjklmnpqrstvwxz", k=6)) for seed in range(300)
    ]
    (tmp_path / "list.txt").write_text("\n".join(words))
    corpus = pwdist.read_corpus(tmp_path / "list.txt", format="ranked", public=True)
    steep, flat = (pwdist.Distribution("cdf-zipf", {"C": 0.002, "s": s}, 10**6) for s in (0.1, 0.9))
    assert compute_rank_probabilities(steep.cdf, 3) == pytest.approx(
        0.002 * np.diff(np.arange(4) ** 0.1)
    )
    steep_meter, flat_meter = (Meter.build(corpus, law=law) for law in (steep, flat))
    assert steep_meter.check(words[99]).guesses_log10 == 2
    assert steep_meter.check(words[99]).cracked_share == pytest.approx(steep.cdf(100))
    # The first word has most of the steep law's probability, which its variants inherit.
    variant = words[0] + "71"
    assert steep_meter.check(variant).guesses_log10 < flat_meter.check(variant).guesses_log10 - 0.5


def test_ranked_list_is_not_stored_unless_public(default_meter):
    words = ["".join(random.Random(seed).choices("bcdfghjkmpqvwxz", k=12)) for seed in range(300)]
    with pytest.warns(pwdist.PwdistWarning, match="--public"):
        meter = Meter.build(pwdist.read_corpus(words, format="ranked"))
    assert meter.info["popular"] == 0
    assert meter.popular(100) == default_meter.popular(100)
    assert meter.check_many(words).guesses_log10.min() > 8


def test_unfittable_corpus_falls_back_to_default_law(default_meter):
    with pytest.warns(pwdist.PwdistWarning, match="typical site"):
        meter = Meter.build(pwdist.read_corpus({"xk7-Tarvo": 6, "other": 1}))
    assert meter.check("xk7-Tarvo").score == 0
    assert meter.check("summer2031!").guesses_log10 == pytest.approx(
        default_meter.check("summer2031!").guesses_log10, abs=0.5
    )


def test_top_n_list_requires_total_accounts(site_counts):
    top = pwdist.read_corpus({text: count for text, count in site_counts.items() if count >= 3})
    with pytest.raises(pwdist.FitError, match=r"top-N list.*--total-accounts"):
        Meter.build(top)
    with pytest.raises(pwdist.SettingError, match="total accounts must be from"):
        Meter.build(top, law=pwdist.fit(top, total_accounts=9000), total_accounts=10)
    accounts = sum(site_counts.values())
    first = Meter.build(top, total_accounts=accounts).check(top.passwords[0])
    assert first.cracked_share == pytest.approx(top.counts[0] / accounts, rel=0.1)


def test_empty_corpus_is_rejected():
    with pytest.raises(pwdist.CorpusError, match="empty"):
        Meter.build(pwdist.Corpus.from_table(PackedPasswords.pack([]), np.zeros(0, np.int64)))


def test_long_popular_password_adds_only_itself(site_meter, site_counts, tmp_path):
    password = "".join(random.Random(0).choices("abcdefghij", k=1024))
    meter = Meter.build(pwdist.read_corpus(site_counts | {password: 5}), law="lognormal")
    meter.save(tmp_path / "long")
    site_meter.save(tmp_path / "usual")
    assert meter.check(password).score <= 1
    assert (tmp_path / "long").stat().st_size < (tmp_path / "usual").stat().st_size + 100_000
