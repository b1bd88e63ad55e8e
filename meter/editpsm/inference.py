"""Pass2Edit inference in numpy.

All steps of an edit script are known in advance, so they run as one batch. Their inputs share
prefixes, and a GRU's state depends only on the prefix, so each distinct prefix is computed once.
"""

from itertools import accumulate
from math import log
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from meter.editpsm.arrays import Arrays, get_validated_array
from meter.editpsm.keys import (
    OPERATION_COUNT,
    SYMBOL_COUNT,
    Step,
    count_legal_operations,
    encode_keys,
    get_operation_position,
)

type Float32Array = NDArray[np.float32]
_ONE = np.array(1, np.float32)  # a Python scalar would be converted on every use


class _Layer(NamedTuple):
    """A GRU layer's weights. The first axis is the gate: reset, update, new."""

    input: Float32Array
    input_bias: Float32Array
    recurrent: Float32Array
    recurrent_bias: Float32Array


class _PrefixTrie(NamedTuple):
    """The distinct prefixes of a script's inputs, numbered in breadth-first order."""

    original: bytes
    current: bytes
    """The pair of keys that each node reads."""
    levels: list[list[int]]
    """At each depth, each node's parent, as an index into the previous depth."""
    ends: list[int]
    """For each step, the node at the end of its input."""


class Network:
    """The stateless forward pass.

    Args:
        arrays: The weights that `Pass2Edit` exported.

    Raises:
        ValueError: An array is missing or malformed.
    """

    def __init__(self, arrays: Arrays) -> None:
        def get_weights(name: str, *shape: int | None) -> Float32Array:
            return get_validated_array(arrays, name, np.float32, *shape)

        embedding = get_weights("embedding", SYMBOL_COUNT, None)
        self._dense = get_weights("dense", None, None)
        hidden, dense = self._dense.shape
        self._dense_bias = get_weights("dense_bias", dense)
        self._output = get_weights("output", OPERATION_COUNT, dense)
        self._output_bias = get_weights("output_bias", OPERATION_COUNT)
        layer_count = (
            len({name.split("_")[-1] for name in arrays if name.startswith("input_")}) or 1
        )
        self._layers = [
            _Layer(
                get_weights(f"input_{n}", 3, hidden if n else 2 * embedding.shape[1], hidden),
                get_weights(f"input_bias_{n}", 3, 1, hidden),
                get_weights(f"recurrent_{n}", 3, hidden, hidden),
                get_weights(f"recurrent_bias_{n}", 3, 1, hidden),
            )
            for n in range(layer_count)
        ]
        # With 51 symbols, the first layer's largest product is two table lookups.
        first_layer = self._layers[0]
        original_weights, current_weights = np.split(first_layer.input, 2, axis=1)
        self._original_gates = embedding @ original_weights + first_layer.input_bias
        self._current_gates = embedding @ current_weights

    def compute_script_log10(self, original: str, steps: list[Step]) -> float:
        """Return log10 of the probability of the script `steps`, given the keys `original`."""
        rows = self.compute_log_probabilities(original, steps)
        return sum(rows.item(row, step.operation) for row, step in enumerate(steps)) / log(10)

    def compute_log_probabilities(self, original: str, steps: list[Step]) -> Float32Array:
        """Compute the distribution over operations at each step.

        Args:
            original: The key sequence of the popular password.
            steps: The edit script, ending in `STOP`.

        Returns:
            Natural log probabilities, indexed by [step, operation]. An illegal operation has
            -inf, and columns that are illegal in every step are omitted.
        """
        trie = _build_prefix_trie(original, steps)
        gates = self._original_gates.take(np.frombuffer(trie.original, np.uint8), 1)
        gates += self._current_gates.take(np.frombuffer(trie.current, np.uint8), 1)
        states = _run_gru_layer(gates, self._layers[0], trie)
        for layer in self._layers[1:]:
            states = _run_gru_layer(states @ layer.input + layer.input_bias, layer, trie)
        features = np.maximum(states.take(trie.ends, 0) @ self._dense + self._dense_bias, 0)

        legal_counts = [count_legal_operations(len(step.current)) for step in steps]
        logits: Float32Array = features @ self._output[: max(legal_counts)].T
        logits += self._output_bias[: max(legal_counts)]
        for row, count in zip(logits, legal_counts, strict=True):
            row[count:] = -np.inf
        logits -= logits.max(1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(1, keepdims=True))
        return logits


def _build_prefix_trie(original: str, steps: list[Step]) -> _PrefixTrie:
    """Add nodes for each step, from the position where it differs from the previous step."""
    lengths = [max(len(original), len(step.current)) for step in steps]
    levels: list[list[int]] = [[] for _ in range(max(lengths))]
    current = [bytearray() for _ in levels]
    end_indices = []
    prefix_length = 0
    for step, length in zip(steps, lengths, strict=True):
        keys = encode_keys(step.current, length)
        for depth in range(prefix_length, length):
            levels[depth].append(len(levels[depth - 1]) - 1 if depth else 0)
            current[depth].append(keys[depth])
        end_indices.append(len(levels[length - 1]) - 1)
        prefix_length = get_operation_position(step.operation)
    widths = list(map(len, levels))
    level_offsets = [0, *accumulate(widths)]
    return _PrefixTrie(
        encode_keys("".join(map(mul, original, widths, strict=False)), level_offsets[-1]),
        b"".join(current),
        levels,
        [
            level_offsets[length - 1] + index
            for length, index in zip(lengths, end_indices, strict=True)
        ],
    )


def _run_gru_layer(gates: Float32Array, layer: _Layer, trie: _PrefixTrie) -> Float32Array:
    """Run one GRU layer, as torch.nn.GRU defines it, given each node's x = W_i input + b_i.

    With g = W_h h + b_h:  r, z = sigmoid(x + g);  n = tanh(x + r g);  h' = n + z (h - n).
    Call overhead dominates at this size, so the loop minimizes numpy calls: the constant terms
    are summed in advance, and division by 1 + exp(-x - g) replaces the sigmoid.
    """
    # The extra axis makes each row a matrix-vector product. For a few rows BLAS does those
    # several times faster than one matrix product, which first copies the weights.
    weights, states = layer.recurrent[:, None], gates[2, :, None].copy()
    gates[2] = 0
    negated_inputs = -(gates + layer.recurrent_bias)[:, :, None]
    state, offset = np.zeros(states[:1].shape, np.float32), 0
    with np.errstate(over="ignore"):  # exp overflows to infinity, which gives a gate of 0
        for parents in trie.levels:
            parent_states = state if len(state) == len(parents) == 1 else state.take(parents, 0)
            nodes = slice(offset, offset := offset + len(parents))
            state = states[nodes]  # holds the new gate's x until it is overwritten below
            negated = parent_states @ weights
            np.subtract(negated_inputs[:, nodes], negated, negated)
            divisors, new = negated[:2], negated[2]
            np.exp(divisors, divisors)
            divisors += _ONE
            new /= divisors[0]
            np.subtract(state, new, new)
            np.tanh(new, new)
            np.subtract(parent_states, new, state)
            state /= divisors[1]
            state += new
    return states[:, 0]
