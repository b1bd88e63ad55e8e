"""Export of a collection as a corpus. It contains no digest, so the key reveals nothing more."""

import csv
import io
import os
from collections import Counter
from collections.abc import Iterable
from itertools import chain, count, repeat

import numpy as np

from meter.collect.buckets import BucketBatch
from pwdist.corpus import Corpus, PackedPasswords
from pwdist.files import open_private_output
from pwdist.privacy import MIN_ACCOUNT_COUNT
from pwdist.reading.hexcode import encode_password, to_bytes
from pwdist.spectrum import Spectrum


def build_corpus(batches: Iterable[BucketBatch]) -> Corpus:
    """Convert the password table to a corpus.

    Args:
        batches: All buckets of `pwdist_passwords`.

    Returns:
        Every count, and the text of the passwords with at least `MIN_ACCOUNT_COUNT` accounts.
    """
    popular_counts: Counter[bytes] = Counter()
    rare_histogram = np.zeros(MIN_ACCOUNT_COUNT, np.int64)
    for batch in batches:
        counts = batch.entries["count"]
        rare_histogram += np.bincount(
            counts[counts < MIN_ACCOUNT_COUNT], minlength=MIN_ACCOUNT_COUNT
        )
        for digest, account_count in batch.entries[counts >= MIN_ACCOUNT_COUNT].tolist():
            popular_counts[to_bytes(batch.texts[digest])] += account_count
    rare_spectrum, texts = (
        Spectrum(np.arange(MIN_ACCOUNT_COUNT), rare_histogram),
        sorted(popular_counts),
    )
    if not texts:
        return Corpus(rare_spectrum)
    return Corpus.from_table(
        PackedPasswords.pack(texts),
        np.array([popular_counts[text] for text in texts]),
        rare_spectrum,
    )


def export_corpus(corpus: Corpus, path: str | os.PathLike[str]) -> None:
    """Write a CSV corpus in the "digests" format, with serial numbers in place of digests.

    Args:
        corpus: A result of `build_corpus`.
        path: The output file, which only its owner can read.
    """
    popular_rows = zip(map(encode_password, corpus.passwords or ()), repeat(""), corpus.counts)
    rare_counts = (
        repeat(account_count, corpus.spectrum.count_with_frequency(account_count))
        for account_count in reversed(range(1, MIN_ACCOUNT_COUNT))
    )
    with open_private_output(path) as file:
        text_file = io.TextIOWrapper(file, encoding="utf-8", newline="")
        writer = csv.writer(text_file, lineterminator="\n")
        writer.writerow(["password", "digest", "count"])
        writer.writerows(popular_rows)
        writer.writerows(zip(repeat(""), count(1), chain.from_iterable(rare_counts)))
        text_file.detach()
