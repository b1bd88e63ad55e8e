import numpy as np

from meter.building.editpsm.combination_selection import choose_combination
from meter.editpsm.rating import RATING
from meter.evaluation.metrics import weighted_spearman


def generate_held_out_data():
    rng = np.random.default_rng(0)
    ratings = np.zeros(2000, RATING)
    ratings["similarity"] = rng.uniform(0.5, 1, len(ratings))
    ratings["script_log10"] = rng.normal(-8, 1, len(ratings))
    return ratings, rng.integers(1, 5, len(ratings)), rng.normal(12, 1, len(ratings))


def test_informative_network_improves_rank_correlation():
    ratings, counts, mixture = generate_held_out_data()
    ratings["script_log10"] += counts
    combined = choose_combination(ratings, mixture, counts).apply(ratings, mixture)
    before, after = (weighted_spearman(-counts, guesses, counts) for guesses in (mixture, combined))
    assert after > before + 0.2


def test_uninformative_network_leaves_guesses_unchanged():
    ratings, counts, mixture = generate_held_out_data()
    mixture -= counts
    assert np.array_equal(
        choose_combination(ratings, mixture, counts).apply(ratings, mixture), mixture
    )


def test_weight_is_zero_without_rated_passwords():
    ratings, counts, mixture = generate_held_out_data()
    ratings["script_log10"] = -np.inf
    assert choose_combination(ratings, mixture, np.ones_like(counts)).weight == 0
