import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from meter.building.editpsm.examples import EXAMPLE, pack_steps
from meter.editpsm.inference import Network
from meter.editpsm.keys import count_legal_operations, expand_edit_script
from meter.editpsm.profiles import PROFILES

keys = st.text("ab1/\1", min_size=1, max_size=15)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(original=keys, target=keys)
def test_step_probabilities_sum_to_one_over_legal_operations(arrays, original, target):
    steps = expand_edit_script(original, target)
    rows = np.exp(Network(arrays).compute_log_probabilities(original, steps))
    for row, step in zip(rows, steps, strict=True):
        legal_count = count_legal_operations(len(step.current))
        assert row[:legal_count].sum() == pytest.approx(1, abs=1e-5)
        assert not row[legal_count:].any()


@pytest.mark.parametrize("profile", PROFILES)
def test_numpy_inference_matches_pytorch(profile):
    torch = pytest.importorskip("torch", reason="needs pwdist[editpsm]")
    from meter.building.editpsm.network import Pass2Edit

    torch.manual_seed(0)
    reference = Pass2Edit(PROFILES[profile]).requires_grad_(False)
    # Initial weights are too small for the output to depend much on the input.
    for weights in reference.parameters():
        weights += 0.05 * torch.randn_like(weights)
    network = Network(reference.export_weights())

    @settings(max_examples=25)
    @given(keys, keys)
    def assert_scores_match(original, target):
        steps = expand_edit_script(original, target)
        expected = reference(np.frombuffer(pack_steps(original, steps), EXAMPLE)).double().sum()
        assert network.compute_script_log10(original, steps) * np.log(10) == pytest.approx(
            expected.item(), abs=1e-4
        )

    assert_scores_match()
