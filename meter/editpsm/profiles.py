"""EditPSM's hyperparameters and their presets."""

from dataclasses import dataclass, fields

from pwdist.errors import SettingError


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The network's dimensions and training limits. The default dimensions are the paper's.

    Attributes:
        embedding: The size of a key's embedding.
        hidden: The size of the GRU's state.
        layers: The number of GRU layers.
        dense: The width of the dense layer.
        popular: The maximum size of the popular dictionary.
        passwords: The maximum number of distinct training passwords, sampled at random.
        matches: The maximum number of popular passwords paired with each training password.
        similarity: The cosine similarity that a pair must exceed, in (0, 1).
        epochs: The maximum number of epochs. Early stopping may end training sooner.
        batches: The maximum number of batches.
        batch_size: The number of examples in a batch.
        learning_rate: The peak learning rate.
        check_every: The number of batches between validations. Each saves a checkpoint.

    Raises:
        SettingError: A value is out of range.
    """

    embedding: int = 256
    hidden: int = 256
    layers: int = 3
    dense: int = 512
    popular: int = 10_000
    passwords: int = 500_000
    matches: int = 5
    similarity: float = 0.5
    epochs: int = 2
    batches: int = 200_000
    batch_size: int = 256
    learning_rate: float = 0.002
    check_every: int = 1_000

    def __post_init__(self) -> None:
        for field in fields(self):
            if not (value := getattr(self, field.name)) > 0:
                raise SettingError(f"Profile.{field.name} must be positive, got {value!r}.")
        if self.similarity >= 1:
            raise SettingError(f"Profile.similarity must be below 1, got {self.similarity!r}.")


PROFILES = {
    "small": Profile(
        embedding=24,
        hidden=96,
        layers=1,
        dense=96,
        passwords=200_000,
        batches=20_000,
        learning_rate=0.006,
    ),
    "paper": Profile(),
}


def resolve_profile(profile: str | Profile) -> Profile:
    """Return the profile that `profile` denotes.

    Args:
        profile: A key of `PROFILES`, or a `Profile`, which is returned unchanged.

    Raises:
        SettingError: The name is unknown.
    """
    if isinstance(profile, Profile):
        return profile
    if profile not in PROFILES:
        raise SettingError(f"editpsm must be one of {', '.join(PROFILES)}, got {profile!r}.")
    return PROFILES[profile]
