import stat
from dataclasses import replace

import numpy as np
import pytest

import pwdist
from meter.editpsm.keys import encode_keys
from meter.editpsm.scoring import EditPsm
from pwdist.errors import CorpusError, SettingError

torch = pytest.importorskip("torch", reason="needs pwdist[editpsm]")

from meter.building.editpsm import fitting  # noqa: E402
from meter.building.editpsm.training import train_editpsm  # noqa: E402


def build_random_mixture(_):
    return lambda passwords: np.random.default_rng(0).uniform(8, 12, len(passwords))


def are_arrays_equal(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[n], second[n]) for n in first)


@pytest.fixture(scope="module")
def trained_arrays(variant_corpus, tiny_profile):
    return train_editpsm(variant_corpus, build_random_mixture, profile=tiny_profile)


@pytest.fixture
def checkpoint_path(variant_corpus, tiny_profile, tmp_path, monkeypatch):
    """The checkpoint of a run that was interrupted during its second validation."""
    record_validation_loss = fitting.Trainer.record_validation_loss

    def interrupt_second_validation(trainer, batches):
        if trainer.losses:
            raise KeyboardInterrupt
        record_validation_loss(trainer, batches)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting.Trainer, "record_validation_loss", interrupt_second_validation)
        train_editpsm(
            variant_corpus,
            build_random_mixture,
            profile=tiny_profile,
            checkpoint=tmp_path / "checkpoint",
        )
    return tmp_path / "checkpoint"


@pytest.fixture
def trained_steps(monkeypatch):
    """Records the step number of each training batch."""
    steps = []
    train_batch = fitting.Trainer.train_batch
    monkeypatch.setattr(
        fitting.Trainer,
        "train_batch",
        lambda trainer, *batch: (steps.append(trainer.step_count), train_batch(trainer, *batch)),
    )
    return steps


def test_network_assigns_higher_probability_to_trained_edits(trained_arrays):
    suffix_score, prefix_score = EditPsm(trained_arrays).rater.rate(["welcome42", "42welcome"])[
        "script_log10"
    ]
    assert suffix_score > -4  # three steps at random would give about -8
    assert prefix_score < suffix_score - 3


def test_weights_are_independent_of_rare_password_count(variant_corpus, tiny_profile):
    def train_output_weights(count):
        counts = dict(zip(variant_corpus.passwords, variant_corpus.counts.tolist(), strict=True))
        corpus = pwdist.read_corpus(counts | {"rareButShared": count})
        return train_editpsm(
            corpus, build_random_mixture, profile=replace(tiny_profile, batches=5)
        )["output"]

    assert np.array_equal(train_output_weights(1), train_output_weights(4))


def test_mixture_training_set_excludes_held_out_passwords(variant_corpus, tiny_profile):
    training_passwords, scored_passwords = set(), set()

    def build_recording_mixture(part):
        training_passwords.update(part.passwords)
        return lambda passwords: scored_passwords.update(passwords) or np.zeros(len(passwords))

    train_editpsm(variant_corpus, build_recording_mixture, profile=replace(tiny_profile, batches=1))
    assert len(scored_passwords) == 200
    assert training_passwords == set(variant_corpus.passwords) - scored_passwords


def test_seed_determines_weights_and_global_rng_is_unchanged(variant_corpus, tiny_profile):
    state = torch.get_rng_state()
    first, repeated, other = (
        train_editpsm(
            variant_corpus, build_random_mixture, profile=replace(tiny_profile, batches=3), rng=seed
        )
        for seed in (1, 1, 2)
    )
    assert are_arrays_equal(first, repeated)
    assert not are_arrays_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_resumed_training_equals_uninterrupted_training(
    variant_corpus, tiny_profile, trained_arrays, checkpoint_path, trained_steps
):
    assert are_arrays_equal(
        train_editpsm(
            variant_corpus, build_random_mixture, profile=tiny_profile, checkpoint=checkpoint_path
        ),
        trained_arrays,
    )
    assert trained_steps[0] == tiny_profile.check_every
    assert not checkpoint_path.exists()


def test_checkpoint_has_mode_600_and_contains_no_password(checkpoint_path, popular_words):
    assert stat.S_IMODE(checkpoint_path.stat().st_mode) == 0o600
    content = checkpoint_path.read_bytes()
    assert not any(
        word.encode() in content or encode_keys(word, 0) in content for word in popular_words
    )


def test_mismatched_checkpoint_is_rejected_and_not_modified(
    variant_corpus, tiny_profile, checkpoint_path
):
    notes, archive = checkpoint_path.with_name("notes.txt"), checkpoint_path.with_name("arrays.npz")
    notes.write_text("keep me")
    np.savez(archive, [1])
    for path in (checkpoint_path, notes, archive):
        before = path.read_bytes()
        with pytest.raises(SettingError, match="not a checkpoint of this"):
            train_editpsm(
                variant_corpus, build_random_mixture, profile=tiny_profile, rng=1, checkpoint=path
            )
        assert path.read_bytes() == before


def test_training_stops_early_when_validation_loss_stalls(
    variant_corpus, tiny_profile, trained_steps
):
    train_editpsm(
        variant_corpus,
        build_random_mixture,
        profile=replace(tiny_profile, check_every=2, learning_rate=1e-30),
    )
    assert len(trained_steps) == 2 * (fitting.MAX_STALLED_VALIDATIONS + 1)


def test_popular_dictionary_can_come_from_another_corpus(
    variant_corpus, tiny_profile, popular_words
):
    one_batch_profile = replace(tiny_profile, batches=1)
    arrays = train_editpsm(
        variant_corpus,
        build_random_mixture,
        profile=one_batch_profile,
        popular=pwdist.read_corpus(popular_words[:9] * 5),
    )
    assert sorted(EditPsm(arrays).rater.popular) == sorted(popular_words[:9])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.array([9, 5, 1]), "passwords with their counts"),
        ({"alpha": 9, "alpha1": 1}, "Too few"),
    ],
)
def test_unsuitable_corpus_raises_corpus_error(tiny_profile, source, cause):
    with pytest.raises(CorpusError, match=cause):
        train_editpsm(pwdist.read_corpus(source), build_random_mixture, profile=tiny_profile)


def test_accelerator_is_preferred_to_cpu(monkeypatch):
    for accelerator, expected in [(torch.device("cuda"), "cuda"), (None, "cpu")]:
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda f=accelerator, **_: f)
        assert fitting.choose_device().type == expected
