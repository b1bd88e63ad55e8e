"""The results of an evaluation, as JSON and as text."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from meter.evaluation.attackers import REPORTED_RANKS, RatedPasswords, accuracy
from meter.evaluation.similarity import POPULAR_PASSWORD_COUNT, Similarity
from pwdist.corpus import Corpus
from pwdist.errors import SettingError
from pwdist.report.table import Table
from pwdist.spectrum import Floats

_TITLES = {
    "knowledgeable": "Knowledgeable attacker: the top {:,} passwords",
    "general": "General attacker: {:,} passwords of random accounts",
    "reference": "Reference: {:,} passwords, the weakest first",
}


@dataclass(frozen=True)
class SampleScores:
    """Every meter's scores for one sample.

    Attributes:
        name: "knowledgeable", "general" or "reference".
        sample: The passwords and their ground truth.
        strengths: The scores by meter name, in the sample's order.
    """

    name: str
    sample: RatedPasswords
    strengths: Mapping[str, Floats]

    @property
    def title(self) -> str:
        """The heading of the sample's table and plot."""
        return _TITLES[self.name].format(len(self.sample.passwords))

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        """Return each meter's accuracy at each rank, with None where it is undefined."""
        return {
            name: [
                {key: None if math.isnan(value) else value for key, value in row._asdict().items()}
                for row in accuracy(self.sample, strength, (*REPORTED_RANKS, len(strength)))
            ]
            for name, strength in self.strengths.items()
        }

    def format_table(self) -> str:
        """Return a text table of each meter's accuracy at each rank."""
        meters = self.to_dict()
        ranks = [f"rank {row['rank']:,}" for row in next(iter(meters.values()))]
        rows = [(name, *map(_format_cell, accuracies)) for name, accuracies in meters.items()]
        return Table(self.title, ("meter", *ranks), rows).render_text()


@dataclass(frozen=True)
class EvaluationReport:
    """The results of an evaluation.

    Attributes:
        training_accounts: The size of the training corpus, if there is one.
        test_accounts: The size of the test corpus; None for a reference table.
        sample_results: The scores for each sample.
        similarities: The similarity distributions of the "training" and "test" corpora, where they
            have all passwords and counts.
    """

    training_accounts: int | None
    test_accounts: int | None
    sample_results: list[SampleScores]
    similarities: dict[str, Similarity]

    @classmethod
    def from_scores(
        cls,
        training: Corpus | None,
        test: Corpus | None,
        samples: Mapping[str, RatedPasswords],
        scores: Iterable[Mapping[str, Floats]],
        rng: int,
    ) -> Self:
        """Assemble a report from meters' scores.

        Args:
            training: The training corpus, if any.
            test: The test corpus, if any.
            samples: The test samples by name.
            scores: Mappings from meter name to scores, in the order of `list_distinct_passwords`.
            rng: The seed for sampling similarities.

        Returns:
            The report.

        Raises:
            SettingError: Two meters have the same name.
        """
        strengths: dict[str, Floats] = {}
        for scores_by_meter in scores:
            if duplicate_names := strengths.keys() & scores_by_meter.keys():
                raise SettingError(
                    f"Two meters are named {min(duplicate_names)}. Rename a file or column."
                )
            strengths |= scores_by_meter
        index_by_password = {
            password: index
            for index, password in enumerate(list_distinct_passwords(samples.values()))
        }
        sample_results = []
        for name, sample in samples.items():
            rows = [index_by_password[password] for password in sample.passwords]
            sample_strengths = {meter: strength[rows] for meter, strength in strengths.items()}
            sample_results.append(SampleScores(name, sample, sample_strengths))
        similarities = {
            role: Similarity.from_corpus(corpus, rng)
            for role, corpus in {"training": training, "test": test}.items()
            if corpus and not corpus.ranked and len(corpus.counts) == corpus.distinct
        }
        accounts = [corpus.accounts if corpus else None for corpus in (training, test)]
        return cls(accounts[0], accounts[1], sample_results, similarities)

    def to_dict(self) -> dict[str, Any]:
        """Return the report as JSON-serializable data."""
        return {
            "training_accounts": self.training_accounts,
            "test_accounts": self.test_accounts,
            "accuracy": {
                sample_result.name: sample_result.to_dict() for sample_result in self.sample_results
            },
            "similarity": {
                role: similarity.to_dict() for role, similarity in self.similarities.items()
            },
        }

    def format_text(self) -> str:
        """Return the report as text, with one table for each sample."""
        sizes = {"Built on": self.training_accounts, "Tested on": self.test_accounts}
        header = [
            f"{label} {accounts:,} accounts." for label, accounts in sizes.items() if accounts
        ]
        header.append("Weighted Spearman (unweighted in brackets); 1 is the true order.")
        parts = [
            " ".join(header),
            *(sample_result.format_table() for sample_result in self.sample_results),
        ]
        if medians := [
            f"{similarity.median:.2f} ({role})" for role, similarity in self.similarities.items()
        ]:
            parts.append(
                f"Median similarity to the top {POPULAR_PASSWORD_COUNT:,}: {', '.join(medians)}."
            )
        return "\n\n".join(parts)


def list_distinct_passwords(samples: Iterable[RatedPasswords]) -> list[str]:
    """Return the distinct passwords of `samples`, sorted so that the order reveals no ranks."""
    return sorted({password for sample in samples for password in sample.passwords})


def _format_cell(row: dict[str, Any]) -> str:
    return "-" if row["weighted"] is None else f"{row['weighted']:.3f} ({row['unweighted']:.3f})"
