"""`pwdist audit`: compares policies by the accounts that they refuse and protect."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pwdist
from meter.commands.options import (
    breaches_option,
    make_policy_option,
    model_option,
    site_word_option,
)
from meter.policy.policy import PRESETS, Policy, as_policy
from pwdist.cli import json_option, print_result
from pwdist.commands.law_options import (
    format_corpus_arguments,
    parse_share,
    seed_option,
    target_option,
)
from pwdist.commands.options import CORPUS, INPUT, OUTPUT, add_corpus_options, read_second_corpus
from pwdist.targets import ONLINE_GUESSES

if TYPE_CHECKING:
    from meter.audit import Audit, Difference

_READ_OPTION_NAMES = "format", "encoding", "password_column", "count_column", "quotes"


def _parse_guess_count(text: str) -> int:
    try:
        return int(float(text))
    except ValueError, OverflowError:
        raise click.BadParameter(f"expected a number such as 100 or 1e10, got {text!r}.") from None


@click.command("audit")
@add_corpus_options
@make_policy_option(
    "policies",
    multiple=True,
    default=tuple(PRESETS),
    envvar=None,
    show_envvar=False,
    callback=lambda _context, _option, names: {name: as_policy(name) for name in names},
    help="A TOML file or a preset to audit. Repeatable.  [default: every preset]",
)
@model_option
@breaches_option
@site_word_option
@click.option("--strengths", type=INPUT, help="From `pwdist collect`, if CORPUS is its export.")
@click.option(
    "--guesses",
    "-k",
    "online_guesses",
    type=_parse_guess_count,
    metavar="N",
    default=str(ONLINE_GUESSES),
    show_default=True,
    help="Guesses at each account that the login allows.",
)
@click.option(
    "--offline-guesses",
    type=_parse_guess_count,
    metavar="N",
    default="1e10",
    show_default=True,
    help="Guesses at each stolen hash.",
)
@target_option
@click.option("--offline-target", type=parse_share, metavar="SHARE", help="The same, offline.")
@click.option(
    "--min-length",
    type=click.IntRange(0),
    default=8,
    show_default=True,
    help="The length of the sweep's policies, and the least that is advised.",
)
@click.option(
    "--beside",
    type=CORPUS,
    help="Another period's or site's corpus to compare with, read with the same options.",
)
@click.option("--beside-strengths", type=INPUT, help="Its strengths, if it is a collection's.")
@click.option("--report", type=OUTPUT, help="Write an HTML page.")
@seed_option
@json_option
def command(
    corpus: pwdist.Corpus,
    policies: dict[str, Policy],
    model: str | None,
    breaches: str | None,
    strengths: Path | None,
    beside: Path | None,
    beside_strengths: Path | None,
    report: Path | None,
    seed: int,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show what each policy refuses and saves, and advise one."""
    from meter import Meter
    from meter.audit import audit, compare, write_report
    from meter.collect.strengths import Strengths

    if beside_strengths and not beside:
        raise click.UsageError("--beside-strengths needs --beside.")
    if report and any(report.resolve() == Path(policy).resolve() for policy in policies):
        raise click.UsageError(f"{report} is an input. Choose another name.")
    meter = Meter.load(model, site_words=settings["site_words"]) if model else None

    def audit_corpus(site: pwdist.Corpus, strengths_path: Path | None) -> Audit:
        tally = Strengths.load(strengths_path) if strengths_path else None
        return audit(
            site, policies, strengths=tally, meter=meter, breaches=breaches, rng=seed, **settings
        )

    first_audit = audit_corpus(corpus, strengths)
    result, second_audit, differences = (
        {"corpus": corpus.summary(), **first_audit.to_dict()},
        None,
        [],
    )
    if beside:
        read_options = {
            name: click.get_current_context().params[name] for name in _READ_OPTION_NAMES
        }
        second_corpus = read_second_corpus(beside, "the --beside corpus", **read_options)
        second_audit = audit_corpus(second_corpus, beside_strengths)
        differences = compare(first_audit, second_audit)
        result["beside"] = {"corpus": second_corpus.summary(), **second_audit.to_dict()}
        result["differences"] = [asdict(difference) for difference in differences]
    if report:
        write_report(
            first_audit,
            report,
            corpus_name=format_corpus_arguments(),
            model_name=model,
            breaches_name=breaches,
            beside=second_audit,
            beside_name=str(beside),
        )
    print_result(result, as_json, lambda: _format_audit(first_audit, differences, str(beside)))


def _format_audit(audit: Audit, differences: list[Difference], beside_name: str) -> str:
    from meter.audit import summaries
    from pwdist.report.table import format_tables, wrap_paragraphs

    tables = [
        summaries.build_policies_table(audit),
        summaries.build_reasons_table(audit),
        summaries.build_sweep_table(audit),
        summaries.build_standards_table(audit, audit.advised.name),
    ]
    if differences:
        tables.append(summaries.build_differences_table(differences, beside_name))
    findings = wrap_paragraphs("\n".join([*audit.notes, *summaries.describe_findings(audit)]))
    return f"{format_tables(tables)}\n\n{findings}"
