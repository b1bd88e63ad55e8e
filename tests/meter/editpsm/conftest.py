import numpy as np
import pytest

from meter.editpsm.combination import Combination
from meter.editpsm.keys import OPERATION_COUNT, SYMBOL_COUNT
from meter.editpsm.rating import serialize_dictionary
from meter.edits.table import learn_edit_table


@pytest.fixture
def arrays(popular_words):
    """Read-only arrays of an untrained EditPSM, built without PyTorch."""
    rng = np.random.default_rng(0)
    shapes = {"embedding": (SYMBOL_COUNT, 4), "dense": (8, 6), "dense_bias": (6,)}
    shapes |= {"output": (OPERATION_COUNT, 6), "output_bias": (OPERATION_COUNT,)}
    for layer in range(2):
        for name in ("input", "recurrent"):
            shapes |= {f"{name}_{layer}": (3, 8, 8), f"{name}_bias_{layer}": (3, 1, 8)}
    model = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    model |= serialize_dictionary(popular_words, np.arange(len(popular_words), 0.0, -1))
    model |= Combination(0.5, 0.5, 1, np.array([5.0, 40]), np.array([4.0, 8])).to_arrays()
    model["edit_table"] = learn_edit_table([], popular_words).steps
    for array in model.values():
        array.flags.writeable = False
    return model
