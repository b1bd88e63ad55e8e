"""Pass2Edit in PyTorch, for training."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from meter.building.editpsm.examples import Examples
from meter.editpsm.keys import MAX_KEYS, OPERATION_COUNT, OPERATIONS_PER_POSITION, SYMBOL_COUNT
from meter.editpsm.profiles import Profile
from pwdist.errors import require_extra

with require_extra("editpsm"):
    import torch
    from torch import Tensor, nn


class Pass2Edit(nn.Module):
    """Predicts the next edit operation from the original and current key sequences.

    Args:
        profile: The network's dimensions.
    """

    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self.embedding = nn.Embedding(SYMBOL_COUNT, profile.embedding)
        self.gru = nn.GRU(2 * profile.embedding, profile.hidden, profile.layers)
        self.dense = nn.Linear(profile.hidden, profile.dense)
        self.output = nn.Linear(profile.dense, OPERATION_COUNT)
        # Operations at one position, or of one symbol, share a term of their output weights, so
        # rare operations generalize from related ones. The exported matrix sums the terms.
        self.by_position = nn.Parameter(torch.zeros(MAX_KEYS, 1, profile.dense))
        self.by_symbol = nn.Parameter(torch.zeros(1, OPERATIONS_PER_POSITION, profile.dense))

    def forward(self, examples: Examples) -> Tensor:
        """Return the natural log of the probability of each example's operation."""

        def get_field(name: str) -> Tensor:
            return torch.from_numpy(examples[name].astype(np.int64)).to(self.dense.weight.device)

        max_length, max_legal_count = int(examples["length"].max()), int(examples["legal"].max())
        pairs = torch.stack([get_field("original").T, get_field("current").T], dim=2)[:max_length]
        states, _ = self.gru(self.embedding(pairs).flatten(2))
        final_states = states[get_field("length") - 1, torch.arange(len(examples))]
        logits = nn.functional.linear(
            self.dense(final_states).relu(),
            self.compute_output_weight()[:max_legal_count],
            self.output.bias[:max_legal_count],
        )
        is_illegal = (
            torch.arange(max_legal_count, device=logits.device) >= get_field("legal")[:, None]
        )
        logits = logits.masked_fill(is_illegal, -torch.inf)
        return -nn.functional.cross_entropy(logits, get_field("operation"), reduction="none")

    def compute_output_weight(self) -> Tensor:
        """Return the output layer's weight matrix, including the shared terms."""
        shared_terms = (self.by_position + self.by_symbol).flatten(0, 1)
        return self.output.weight + nn.functional.pad(shared_terms, (0, 0, 1, 0))

    def export_weights(self) -> dict[str, NDArray[Any]]:
        """Return the weights as the numpy arrays that `inference.Network` loads."""
        tensors = {
            "embedding": self.embedding.weight,
            "dense": self.dense.weight.T,
            "dense_bias": self.dense.bias,
            "output": self.compute_output_weight(),
            "output_bias": self.output.bias,
        }
        for layer in range(self.gru.num_layers):
            for name, suffix in [("input", "ih"), ("recurrent", "hh")]:
                weight = getattr(self.gru, f"weight_{suffix}_l{layer}")
                bias = getattr(self.gru, f"bias_{suffix}_l{layer}")
                tensors[f"{name}_{layer}"] = weight.unflatten(0, (3, -1)).mT
                tensors[f"{name}_bias_{layer}"] = bias.reshape(3, 1, -1)
        return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}
