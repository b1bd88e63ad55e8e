"""`pwdist evaluate`: measures a meter's accuracy, and compares it with other meters."""

import dataclasses
import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from meter.commands.options import site_word_option
from pwdist.cli import json_option, print_result
from pwdist.commands.law_options import make_law_option, seed_option
from pwdist.commands.options import (
    CORPUS,
    INPUT,
    OUTPUT,
    Command,
    add_corpus_options,
    read_second_corpus,
    validate_output_paths,
)
from pwdist.errors import MissingExtraError
from pwdist.reading.options import FORMATS

if TYPE_CHECKING:
    from meter import Meter
    from pwdist import Corpus
    from pwdist.spectrum import Floats

_IN_SAMPLE_ADVICE = (
    "A model looks better than it is on the accounts that it learned from. Give CORPUS alone, "
    "to build on one half and test on the other."
)


@dataclasses.dataclass(frozen=True)
class _EvaluateOptions:
    test: Path | None
    test_format: str | None
    test_encoding: str | None
    test_password_column: str | None
    test_count_column: str | None
    model: Path | None
    no_build: bool
    site_words: tuple[str, ...]
    law: str | None
    editpsm: str | None
    popular: Path | None
    zxcvbn: bool
    scores: tuple[Path, ...]
    write_passwords: Path | None
    plot: Path | None
    seed: int
    as_json: bool


def _accept_reference(corpus_command: Command) -> Command:
    """Validate the options before the corpus is read, and accept a reference table as CORPUS."""

    @functools.wraps(corpus_command)
    def wrapper(sources: tuple[str, ...], **values: Any) -> None:
        from meter.evaluation.tables import is_reference

        options = _EvaluateOptions(
            *(values[field.name] for field in dataclasses.fields(_EvaluateOptions))
        )
        first_source = Path(sources[0])
        if values["format"] or not is_reference(first_source):
            _validate_options(options)
            corpus_command(sources=sources, **values)
        elif len(sources) > 1 or options.test:
            raise click.UsageError(
                f"{first_source} is a reference: give it alone, or after --test."
            )
        else:
            options = dataclasses.replace(options, test=first_source, no_build=True)
            _validate_options(options)
            validate_output_paths(sources, values)
            _run_evaluation(None, options)

    return wrapper


@click.command("evaluate")
@_accept_reference
@add_corpus_options
@click.option(
    "--test", type=CORPUS, help="Build on all of CORPUS; test on this corpus or reference."
)
@click.option("--test-format", type=click.Choice(FORMATS), help="As --format, for --test.")
@click.option("--test-encoding", metavar="NAME", help="As --encoding, for --test.")
@click.option("--test-password-column", metavar="NAME|N", help="As --password-column, for --test.")
@click.option("--test-count-column", metavar="NAME|N", help="As --count-column, for --test.")
@click.option("--model", type=INPUT, help="Build nothing; test this model on all of CORPUS.")
@click.option("--no-build", is_flag=True, help="Test the default model on all of CORPUS.")
@site_word_option
@make_law_option("the one that predicts best")
@click.option(
    "--editpsm", type=click.Choice(["small", "paper"]), help="Train EditPSM too, at this size."
)
@click.option("--popular", type=CORPUS, help="A corpus for EditPSM's popular passwords.")
@click.option("--zxcvbn/--no-zxcvbn", default=True, help="Run zxcvbn too, if it is installed.")
@click.option(
    "--scores",
    type=INPUT,
    multiple=True,
    help="A table of password and other meters' scores, higher for stronger. Repeat for more.",
)
@click.option(
    "--write-passwords", type=OUTPUT, help="Only list the test passwords, to make --scores from."
)
@click.option("--plot", type=OUTPUT, help="Draw the curves in a .png, .svg or .pdf file.")
@seed_option
@json_option
def command(corpus: Corpus, **values: Any) -> None:
    """Measure how well meters order passwords, by weighted Spearman.

    By default a model is built on half of CORPUS's accounts and tested on the other half. CORPUS
    may instead be a reference: a table with the columns password, strength and weight.
    """
    _run_evaluation(corpus, _EvaluateOptions(**values))


def _get_test_read_options(options: _EvaluateOptions) -> dict[str, Any]:
    names = "format", "encoding", "password_column", "count_column"
    return {name: getattr(options, f"test_{name}") for name in names}


def _validate_options(options: _EvaluateOptions) -> None:
    if (options.model or options.no_build) and (options.law or options.editpsm):
        raise click.UsageError("--law and --editpsm need a corpus to build a model on.")
    if any(_get_test_read_options(options).values()) and not options.test:
        raise click.UsageError("--test-format and the other --test- options need --test.")
    if options.write_passwords and (options.plot or options.scores):
        raise click.UsageError("--write-passwords scores nothing: drop --plot and --scores.")
    if options.popular and not options.editpsm:
        raise click.UsageError("--popular needs --editpsm.")
    if options.plot:
        if options.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise click.UsageError(f"--plot must be a .png, .svg or .pdf file, got {options.plot}.")
        import meter.evaluation.plot  # noqa: F401  a missing extra fails before training


def _run_evaluation(corpus: Corpus | None, options: _EvaluateOptions) -> None:
    from meter.evaluation import tables
    from meter.evaluation.attackers import attacker_samples
    from meter.evaluation.report import EvaluationReport, list_distinct_passwords

    training, test = _split_training_and_test(corpus, options)
    score_tables = [tables.read_table(path) for path in options.scores]
    if isinstance(test, Path):
        sample, reference_scores = tables.read_table(test).to_reference(options.seed)
        samples, score_tables = {"reference": sample}, [reference_scores, *score_tables]
    else:
        samples = attacker_samples(test, rng=options.seed)
    passwords = list_distinct_passwords(samples.values())
    if path := options.write_passwords:
        tables.write_passwords(path, passwords)
        result = {"output": str(path), "passwords": len(passwords)}
        print_result(
            result, options.as_json, lambda: f"Wrote {len(passwords):,} passwords to {path}."
        )
        return

    supplied_scores = [
        table.get_scores(passwords) for table in score_tables
    ]  # fails before the slow build
    site_meter = _load_or_build_meter(training, options)
    if site_meter and not isinstance(test, Path) and (options.model or options.test):
        _validate_test_independence(site_meter, test, options)
    computed_scores = _compute_scores(site_meter, passwords, options)
    report = EvaluationReport.from_scores(
        training,
        None if isinstance(test, Path) else test,
        samples,
        [computed_scores, *supplied_scores],
        options.seed,
    )
    print_result(report.to_dict(), options.as_json, report.format_text)
    if options.plot:
        from meter.evaluation.plot import save_plot

        save_plot(report, options.plot)


def _split_training_and_test(
    corpus: Corpus | None, options: _EvaluateOptions
) -> tuple[Corpus | None, Corpus | Path]:
    """Return the corpus to build on, if any, and the corpus or reference to test on."""
    from meter.evaluation.tables import is_reference

    should_build = not (options.model or options.no_build)
    if options.test is None:
        assert corpus is not None
        if should_build and corpus.passwords and len(corpus.passwords) < corpus.distinct:
            raise click.UsageError(
                "CORPUS names only its popular passwords, so its halves are not independent. "
                "Give --test with another corpus, or --no-build."
            )
        return corpus.split(0.5, rng=options.seed) if should_build else (None, corpus)
    if corpus is not None and not should_build:
        raise click.UsageError("With --model or --no-build, CORPUS is the test: drop --test.")
    if not options.test_format and is_reference(options.test):
        return corpus, options.test
    test = read_second_corpus(options.test, "the test corpus", **_get_test_read_options(options))
    if (
        corpus
        and corpus.spectrum == test.spectrum
        and _get_top_passwords(corpus) == _get_top_passwords(test)
    ):
        raise click.UsageError(f"--test is the same as CORPUS. {_IN_SAMPLE_ADVICE}")
    return corpus, test


def _get_top_passwords(corpus: Corpus) -> list[str]:
    return corpus.passwords[:1000] if corpus.passwords else []


def _load_or_build_meter(training: Corpus | None, options: _EvaluateOptions) -> Meter | None:
    from meter import Meter

    if options.model:
        return Meter.load(options.model, site_words=options.site_words)
    if training is None:
        return None
    path = options.popular
    return Meter.build(
        training,
        site_words=options.site_words,
        law=options.law,
        total_accounts=training.accounts,  # only the ranking matters, so allow a top-N list
        rng=options.seed,
        editpsm=options.editpsm,
        popular=read_second_corpus(path, "the popular corpus") if path else None,
        progress=True,
    )


def _validate_test_independence(site_meter: Meter, test: Corpus, options: _EvaluateOptions) -> None:
    from meter.audit.site_models import is_built_from, may_overlap_corpus

    if options.model and is_built_from(site_meter, test):
        raise click.UsageError(f"{options.model} was built from CORPUS. {_IN_SAMPLE_ADVICE}")
    if may_overlap_corpus(site_meter, test):
        click.echo(
            "Warning: Most of the model's popular passwords are popular in the test corpus too, "
            f"as in two exports of one site. {_IN_SAMPLE_ADVICE}",
            err=True,
        )


def _compute_scores(
    site_meter: Meter | None, passwords: list[str], options: _EvaluateOptions
) -> dict[str, Floats]:
    from meter import Meter
    from meter.evaluation.scorers import score_with_meter, score_with_zxcvbn

    scores = score_with_meter("site model", site_meter, passwords) if site_meter else {}
    scores |= score_with_meter(
        "default model", Meter.default(site_words=options.site_words), passwords
    )
    try:
        return scores | (score_with_zxcvbn(passwords, options.site_words) if options.zxcvbn else {})
    except MissingExtraError as error:
        click.echo(f"Warning: {error}", err=True)
        return scores
