"""Trains the character network's weights: python scripts/train_network.py DATA_DIRECTORY

It needs PyTorch, and takes about five minutes on one core. meter/scoring/character_network.py
states the formula. The last lines of output are a membership test: an AUC near 0.5 means that the
weights say no more of a password that they were trained on than of one that they were not.
"""

import math
import sys
from pathlib import Path

import numpy as np
import torch
from research_data import is_validation_password, load_ranked_passwords, load_test_passwords
from scipy.stats import mannwhitneyu
from torch.nn import functional

from meter.building.default import public_lists
from meter.building.default.builder import NETWORK_PATH
from meter.model.characters import NGRAM_ALPHABET_SIZE, NGRAM_BOUNDARY, NGRAM_CODES
from meter.scoring.character_network import (
    CONTEXT_LENGTH,
    HIDDEN_SIZE,
    POSITION_COUNT,
    WEIGHT_SCALE,
)

STEP_COUNT, BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 12_000, 256, 0.008, 0.01
NORMALIZATION_PENALTY = 1.0  # keeps the softmax's denominator near 1, so scoring can omit it
RANKED_WEIGHT = 4  # the ranked million counts as much as the four million long passwords
MEMBERSHIP_SAMPLE_SIZE = 20_000


class TrainableNetwork(torch.nn.Module):
    """The floating-point form of `CharacterNetwork`."""

    def __init__(self) -> None:
        super().__init__()

        def create_weights(row_count: int) -> torch.nn.Parameter:
            return torch.nn.Parameter(0.1 * torch.randn(row_count, HIDDEN_SIZE))

        self.context = create_weights(CONTEXT_LENGTH * NGRAM_ALPHABET_SIZE)
        self.history = create_weights(NGRAM_ALPHABET_SIZE)
        self.position = create_weights(POSITION_COUNT)
        self.output = create_weights(NGRAM_ALPHABET_SIZE)
        uniform = torch.full((NGRAM_ALPHABET_SIZE,), -math.log(NGRAM_ALPHABET_SIZE))
        self.bias = torch.nn.Parameter(uniform)

    def forward(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Score each symbol of some passwords, up to the first boundary.

        Args:
            rows: Rows from `encode_passwords`.

        Returns:
            For each symbol: its row, its logit, and the log of the softmax's denominator.
        """
        rows = rows.long()
        mask = torch.arange(POSITION_COUNT) <= (rows != NGRAM_BOUNDARY).sum(1, keepdim=True)
        row_indexes, positions = mask.nonzero(as_tuple=True)
        # A row ends in a boundary, so the roll puts one more before its start.
        padded = functional.pad(rows, (CONTEXT_LENGTH - 1, 0), value=NGRAM_BOUNDARY).roll(1, 1)
        context = padded.unfold(1, CONTEXT_LENGTH, 1).flip(-1)
        offsets = NGRAM_ALPHABET_SIZE * torch.arange(CONTEXT_LENGTH)
        history = functional.one_hot(context[..., 0], NGRAM_ALPHABET_SIZE).float().cumsum(1)
        hidden = functional.embedding_bag(context[mask] + offsets, self.context, mode="sum")
        hidden = hidden + history[mask] @ self.history
        hidden = hidden + functional.embedding(positions, self.position)
        logits = hidden.relu() @ self.output.T + self.bias
        return row_indexes, logits.gather(1, rows[mask][:, None])[:, 0], logits.logsumexp(-1)


def encode_passwords(passwords: list[str]) -> torch.Tensor:
    """Convert passwords to symbols.

    Args:
        passwords: Lowercase ASCII passwords, shorter than `POSITION_COUNT`.

    Returns:
        A row for each password, padded with `NGRAM_BOUNDARY`.
    """
    codes = NGRAM_CODES.astype(np.uint8)
    codes[0] = NGRAM_BOUNDARY
    characters = np.array(passwords, f"S{POSITION_COUNT}")[:, None].view(np.uint8)
    return torch.from_numpy(codes[characters])


def split_passwords(passwords: list[str], excluded: set[str]) -> tuple[list[str], list[str]]:
    """Fold leaked passwords, and set a tenth aside.

    Args:
        passwords: Leaked passwords.
        excluded: Lowercase passwords to drop.

    Returns:
        The distinct training passwords and the distinct validation passwords, each sorted.
    """
    folded = {text.lower() for text in passwords if text.isascii() and text} - excluded
    usable = sorted(text for text in folded if len(text) < POSITION_COUNT)
    training = [text for text in usable if not is_validation_password(text)]
    return training, [*filter(is_validation_password, usable)]


def train_network(rows: torch.Tensor) -> TrainableNetwork:
    """Minimize the cross-entropy plus the normalization penalty.

    Args:
        rows: The training passwords, from `encode_passwords`.

    Returns:
        The trained network.
    """
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = TrainableNetwork()
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEP_COUNT)
    for _ in range(STEP_COUNT):
        _, logits, log_denominators = network(rows[torch.randint(len(rows), (BATCH_SIZE,))])
        loss = log_denominators - logits + NORMALIZATION_PENALTY * log_denominators**2
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
        schedule.step()
    return network


def measure_membership(
    network: TrainableNetwork, training: list[str], validation: list[str]
) -> float:
    """Test whether the network's probability tells training passwords from the others.

    Args:
        network: The trained network.
        training: Passwords that it was trained on.
        validation: Passwords from the same source that it was not.

    Returns:
        The AUC of that test.
    """
    rng, samples = np.random.default_rng(0), []
    for passwords in training, validation:
        drawn = rng.choice(np.array(passwords, object), MEMBERSHIP_SAMPLE_SIZE, replace=False)
        with torch.no_grad():
            row_indexes, logits, _ = network(encode_passwords(drawn.tolist()))
        samples.append(np.bincount(row_indexes.numpy(), logits.numpy()))
    return float(mannwhitneyu(*samples).statistic / MEMBERSHIP_SAMPLE_SIZE**2)


def write_weights(network: TrainableNetwork) -> None:
    """Write the weights as 16-bit integers, with the output in bits.

    Args:
        network: The trained network.
    """
    weights = {name: value.detach().numpy() for name, value in network.named_parameters()}
    for name in "output", "bias":
        weights[name] = weights[name] / math.log(2)
    integers = {name: np.rint(WEIGHT_SCALE * value) for name, value in weights.items()}
    np.savez_compressed(
        NETWORK_PATH, **{name: value.astype(np.int16) for name, value in integers.items()}
    )


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    test_passwords = {password.lower() for password in load_test_passwords(directory)}
    known = split_passwords(public_lists.load_known_passwords(), test_passwords)
    ranked = split_passwords(load_ranked_passwords(directory), test_passwords)
    trained = train_network(encode_passwords(sorted(known[0] + RANKED_WEIGHT * ranked[0])))
    write_weights(trained)
    for source, split in ("known", known), ("ranked", ranked):
        print(f"Membership AUC, {source} passwords: {measure_membership(trained, *split):.3f}")
