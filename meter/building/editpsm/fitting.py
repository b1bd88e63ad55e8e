"""The training loop, with seeding, early stopping and checkpoints."""

import copy
import hashlib
import math
import zipfile
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meter.building.editpsm.examples import Examples, split_into_batches
from meter.building.editpsm.network import Pass2Edit
from meter.editpsm.profiles import Profile
from pwdist.errors import SettingError, require_extra
from pwdist.files import open_private_output
from pwdist.progress import create_progress_bar

with require_extra("editpsm"):
    import torch

MAX_STALLED_VALIDATIONS = 5  # consecutive validations without a new lowest loss
WARMUP_FRACTION = 0.02


def choose_device() -> torch.device:
    """Return the accelerator if one is available, or else the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class Trainer:
    """The mutable state of a training run, which is what a checkpoint stores.

    Args:
        profile: The network's dimensions.
        seed: Seeds the initial weights.
        fingerprint: Identifies the examples, profile and seed. A checkpoint must match it.
    """

    def __init__(self, profile: Profile, seed: int, fingerprint: str) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.network = Pass2Edit(profile).to(choose_device())
        self.optimizer = torch.optim.AdamW(self.network.parameters(), fused=True)
        # A wide network trains about three times as fast in bfloat16, and a narrow one slower.
        self.uses_bfloat16 = profile.hidden >= 256 and torch.cpu.get_capabilities().get(
            "avx512_bf16", False
        )
        self.fingerprint = fingerprint
        self.step_count = 0
        self.losses: list[float] = []
        self.best_weights = copy.deepcopy(self.network.state_dict())

    def train_batch(self, batch: Examples, learning_rate: float) -> None:
        """Take one optimizer step on `batch` at `learning_rate`."""
        self.optimizer.param_groups[0]["lr"] = learning_rate
        self.optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=self.uses_bfloat16):
            loss = -self.network(batch).mean()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()
        self.step_count += 1

    def record_validation_loss(self, batches: list[Examples]) -> None:
        """Record the mean loss on `batches`, and copy the weights if it is the lowest so far."""
        with torch.no_grad():
            loss = -torch.cat([self.network(batch) for batch in batches]).mean().item()
        if loss < min(self.losses, default=math.inf):
            self.best_weights = copy.deepcopy(self.network.state_dict())
        self.losses.append(loss)

    @property
    def is_stalled(self) -> bool:
        """Whether the last `MAX_STALLED_VALIDATIONS` validations gave no improvement."""
        return (
            len(self.losses) > MAX_STALLED_VALIDATIONS
            and min(self.losses) in self.losses[:-MAX_STALLED_VALIDATIONS]
        )

    def save_checkpoint(self, path: Path) -> None:
        """Write the state to `path`, readable only by its owner."""
        state = {
            "fingerprint": self.fingerprint,
            "done": self.step_count,
            "losses": self.losses,
            "best": self.best_weights,
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
        }
        with open_private_output(path) as file:
            torch.save(state, file)

    def load_checkpoint(self, path: Path) -> None:
        """Restore the state.

        Args:
            path: A file from `save_checkpoint`.

        Raises:
            SettingError: The file is not a checkpoint, or has another fingerprint.
        """
        state: Any = None
        if zipfile.is_zipfile(path):
            with suppress(RuntimeError, UnpicklingError):
                state = torch.load(path, map_location="cpu", weights_only=True)
        if not isinstance(state, dict) or state.get("fingerprint") != self.fingerprint:
            raise SettingError(
                f"{path} is not a checkpoint of this corpus, profile and seed. "
                "Repeat the interrupted command to resume, or delete the file to start again."
            )
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.step_count, self.losses, self.best_weights = (
            state["done"],
            state["losses"],
            state["best"],
        )


def fit_network(
    examples: Examples,
    validation_examples: Examples,
    profile: Profile,
    *,
    seed: int,
    checkpoint: Path | None = None,
    progress: bool = False,
) -> Pass2Edit:
    """Train the network.

    Args:
        examples: The training examples.
        validation_examples: The examples for early stopping.
        profile: The hyperparameters.
        seed: Seeds the initial weights and the order of the batches.
        checkpoint: A file to resume from if it exists, and to write after each validation.
        progress: Show a progress bar.

    Returns:
        The network, with the weights that had the lowest validation loss.

    Raises:
        SettingError: `checkpoint` belongs to another run.
    """
    digest = hashlib.sha256(repr((profile, seed)).encode())
    digest.update(examples.data)
    trainer = Trainer(profile, seed, digest.hexdigest())
    if checkpoint is not None and checkpoint.exists():
        trainer.load_checkpoint(checkpoint)

    rng = np.random.default_rng(seed)
    validation_batches = [
        validation_examples[rows]
        for rows in split_into_batches(validation_examples, profile.batch_size, rng)
    ]
    batches_per_epoch = math.ceil(len(examples) / profile.batch_size)
    total_steps = min(profile.batches, profile.epochs * batches_per_epoch)
    batch_schedule: list[NDArray[np.intp]] = []
    while len(batch_schedule) < total_steps:
        batch_schedule += split_into_batches(examples, profile.batch_size, rng)

    with create_progress_bar(
        "Training EditPSM", total_steps, show=progress, initial=trainer.step_count
    ) as bar:
        while trainer.step_count < total_steps and not trainer.is_stalled:
            for rows in batch_schedule[
                trainer.step_count : min(trainer.step_count + profile.check_every, total_steps)
            ]:
                warmup_factor, decay_factor = (
                    (trainer.step_count + 1) / (WARMUP_FRACTION * total_steps),
                    1 - trainer.step_count / total_steps,
                )
                trainer.train_batch(
                    examples[rows], profile.learning_rate * min(warmup_factor, decay_factor)
                )
                bar.update()
            trainer.record_validation_loss(validation_batches)
            bar.set_postfix(held_out_loss=f"{min(trainer.losses):.3f}")
            if checkpoint is not None:
                trainer.save_checkpoint(checkpoint)
    trainer.network.load_state_dict(trainer.best_weights)
    return trainer.network
