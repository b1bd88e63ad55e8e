"""Selects the popular dictionary, whose passwords are the sources of edit scripts."""

import numpy as np

from meter.editpsm.keys import to_keys
from meter.model.formats import load_default_arrays
from meter.model.schema import decode_json
from pwdist.corpus import Corpus
from pwdist.errors import CorpusError
from pwdist.fitting.duplication import estimate_duplication
from pwdist.spectrum import Floats


def choose_dictionary(site: Corpus, popular: Corpus | None, size: int) -> tuple[list[str], Floats]:
    """Select popular passwords that `to_keys` accepts.

    Args:
        site: The site's corpus.
        popular: The corpus whose head to use. If None, the site's head is extended with the default
            model's public list, because few sites have enough passwords above the minimum count.
        size: The maximum number of passwords.

    Returns:
        The passwords and their unnormalized prior weights.

    Raises:
        CorpusError: No password qualifies.
    """
    source = site if popular is None else popular
    duplication = estimate_duplication(source)
    min_count = duplication.min_account_count
    if popular is not None:  # build_site_model already warns about the site's corpus
        duplication.warn(duplication.describe_min_count("EditPSM's popular corpus"))
    weights = _get_head_weights(source, size, min_count)
    if popular is None:
        head_size = max(len(weights), 1)
        public = decode_json(load_default_arrays()["popular"], list)[:size]
        for rank, password in enumerate(public, head_size + 1):
            weights.setdefault(password, min_count * head_size / rank)  # Zipf tail from min_count
    passwords = [password for password in weights if to_keys(password)][:size]
    if not passwords:
        raise CorpusError(
            f"The popular corpus has no ASCII password that {min_count} accounts share. "
            "Pass a larger one, or omit it."
        )
    return passwords, np.array([weights[password] for password in passwords], np.float64)


def _get_head_weights(corpus: Corpus, size: int, min_count: int) -> dict[str, float]:
    top_passwords = [] if corpus.passwords is None else corpus.passwords[:size]
    if corpus.public:
        return {password: 1 / rank for rank, password in enumerate(top_passwords, 1)}
    counts = corpus.counts[:size].tolist()
    return {
        password: count
        for password, count in zip(top_passwords, counts, strict=True)
        if count >= min_count
    }
