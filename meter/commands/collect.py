"""`pwdist collect`: the state of a collection, its export, its periods and its deletion."""

import time
from dataclasses import asdict
from datetime import datetime
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from meter.commands.options import make_policy_option
from meter.policy.policy import Policy, as_policy
from pwdist.cli import json_option, print_result
from pwdist.commands.options import OUTPUT
from pwdist.errors import CorpusError
from pwdist.report.table import Table, format_guess_count, format_percent, format_tables

if TYPE_CHECKING:
    from meter.collect.periods import Period

# The size from which an audit is informative. Only the audit judges a site model.
ENOUGH_ACCOUNTS, ENOUGH_POPULAR = 10_000, 30

_VERDICT_SENTENCES = {
    "better": "This period is better than the last: fewer accounts have a password to refuse.",
    "worse": "This period is worse than the last: more accounts have a password to refuse.",
    "no_clear_change": "This period is not clearly better or worse than the last.",
    "not_comparable": "Strengths cannot be compared: different releases of pwdist rated them.",
}
_LENGTH_SENTENCES = {
    "better": "By length alone, this period is better than the last.",
    "worse": "By length alone, this period is worse than the last.",
    "no_clear_change": "By length alone, there is no clear change.",
}


@click.command("collect")
@click.argument("database", envvar="PWDIST_COLLECT_DATABASE")
@click.option(
    "--export",
    type=OUTPUT,
    help="Write a corpus for `fit` and `build`: every count, and the popular passwords.",
)
@click.option(
    "--strengths",
    type=OUTPUT,
    help="Write a file for `audit` and `build`: tallies of length, strength and structure.",
)
@click.option(
    "--until", type=click.DateTime(["%Y-%m-%d"]), help="Move the last day. A past day ends it."
)
@click.option("--compare", is_flag=True, help="Say whether this period is better than the last.")
@make_policy_option(
    default=None,
    envvar=None,
    show_envvar=False,
    help="A TOML file or a preset, whose min_length and min_guesses --compare uses.",
)
@click.option(
    "--end-period",
    is_flag=True,
    help="Like --delete, but keep what --compare needs. A new key starts the next period.",
)
@click.option(
    "--delete", is_flag=True, help="Delete the collection and ended periods, after any export."
)
@click.option("--yes", is_flag=True, help="Delete, or end the period, without asking.")
@json_option
def command(
    database: str,
    export: Path | None,
    strengths: Path | None,
    until: datetime | None,
    compare: bool,
    policy: str | None,
    end_period: bool,
    delete: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Show, export, compare or delete the passwords counted at login.

    DATABASE is an SQLite file or a database URL, by default $PWDIST_COLLECT_DATABASE. The key
    is not needed.
    """
    from meter.collect.database import SQLite, open_database
    from meter.collect.export import export_corpus
    from meter.collect.store import compute_end_time, get_last_day, open_store

    storage = open_database(database)
    database_path = storage.path if isinstance(storage, SQLite) else None
    paths = filter(None, [database_path, export, strengths])
    if any(_is_same_file(*pair) for pair in combinations(paths, 2)):
        raise click.UsageError(
            "DATABASE, --export and --strengths must each be a file of their own."
        )
    if end_period and delete:
        raise click.UsageError("--delete erases what --end-period keeps. Pass only one of them.")
    if policy and not compare:
        raise click.UsageError("--policy needs --compare.")
    # Between two periods there are no counts, but the ended periods can be compared or deleted.
    allow_deleted = (compare or delete) and not (export or strengths or until or end_period)
    if (delete or end_period) and not yes:
        with open_store(storage, allow_deleted=allow_deleted) as store:
            accounts = 0 if store.is_deleted else store.read_corpus().accounts
        scope = "and every ended period" if delete else "keeping only their strength tally"
        question = f"Delete the counts of {accounts:,} accounts, {scope}?"
        click.confirm(question, abort=True, err=True)
    with open_store(storage, write=bool(until), allow_deleted=allow_deleted) as store:
        if until:
            store.set_end_time(compute_end_time(until.date()))
        periods, end_time = store.read_periods(), store.metadata.ends
        corpus = None if store.is_deleted else store.read_corpus()
        comparison = _compare_last_periods(periods, as_policy(policy)) if compare else None
    state: dict[str, Any] = {}
    if corpus is not None:
        tally = periods[-1].strengths
        if export:
            export_corpus(corpus, export)
        if strengths:
            tally.save(strengths)
        state = {
            "accounts": corpus.accounts,
            "distinct": corpus.distinct,
            "popular_passwords": len(corpus.counts),
            "popular_accounts": int(corpus.counts.sum()),
            "until": get_last_day(end_time).isoformat(),
            "ended": time.time() >= end_time,
            "enough": corpus.accounts >= ENOUGH_ACCOUNTS and len(corpus.counts) >= ENOUGH_POPULAR,
            "tallied_accounts": tally.accounts,
            "exported": export and str(export),
            "strengths": strengths and str(strengths),
        }
    if delete or end_period:
        with open_store(storage, write=True, allow_deleted=True) as store:
            store.delete(keep_periods=end_period)
        storage.reclaim_space()
    state |= {"deleted": delete, "period_ended": end_period, "comparison": comparison}
    print_result(state, as_json, lambda: _format_state(state))


def _compare_last_periods(periods: list[Period], policy: Policy) -> dict[str, Any]:
    from meter.collect.periods import compare_periods
    from meter.collect.store import MIN_ANONYMITY_SET_SIZE

    if len(periods) <= 1:
        raise CorpusError(
            "--compare needs two periods. Run `pwdist collect --end-period` to end one, and give "
            "the site a new key and last day to start the next."
        )
    earlier, later = periods[-2:]
    if not later.strengths.accounts:
        raise CorpusError(
            f"Too few accounts to tell: this period has under {MIN_ANONYMITY_SET_SIZE} tallied."
        )
    comparison = compare_periods(earlier.strengths, later.strengths, policy)
    return asdict(comparison) | {
        "length_verdict": comparison.too_short.verdict,
        "min_length": policy.min_length,
        "min_guesses": policy.min_guesses,
        "last_days": [period.last_day.isoformat() for period in (earlier, later)],
        "accounts": [period.strengths.accounts for period in (earlier, later)],
        "running": later.is_running,
    }


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _format_state(state: dict[str, Any]) -> str:
    paragraphs = [_format_counts(state)] if "accounts" in state else []
    if state["comparison"]:
        paragraphs.append(_format_comparison(state["comparison"]))
    if state["deleted"]:
        paragraphs.append(
            "Deleted the collection. Destroy its key, and take the hook out of the site."
        )
    elif state["period_ended"]:
        paragraphs.append(
            "Ended the period. Destroy its key. A new key and last day start the next one."
        )
    elif state.get("ended"):
        paragraphs.append("Destroy the key now: this command doesn't need it.")
    return "\n\n".join(paragraphs)


def _format_counts(state: dict[str, Any]) -> str:
    lines = [
        f"Accounts            {state['accounts']:,}",
        f"Distinct passwords  {state['distinct']:,}",
        f"Popular passwords   {state['popular_passwords']:,}, "
        f"used by {state['popular_accounts']:,} accounts",
        f"Strengths tallied   {state['tallied_accounts']:,} accounts",
        f"Last day            {state['until']} (UTC){', past' if state['ended'] else ''}",
        "",
        "There are enough accounts. `pwdist audit` says whether a site model is worthwhile."
        if state["enough"]
        else f"Keep collecting. An audit is rough under about {ENOUGH_ACCOUNTS:,} accounts and "
        f"{ENOUGH_POPULAR} popular passwords.",
    ]
    if state["exported"]:
        lines.append(f"Wrote {state['exported']}, for `pwdist fit` and `pwdist build`.")
    if state["strengths"]:
        lines.append(f"Wrote {state['strengths']}, for `pwdist audit` and `pwdist build`.")
    return "\n".join(lines)


def _format_comparison(comparison: dict[str, Any]) -> str:
    def format_row(label: str, change: dict[str, float], is_comparable: bool) -> tuple[str, ...]:
        difference = 100 * (change["later"] - change["earlier"])
        interval = f"{100 * change['low']:+.1f} to {100 * change['high']:+.1f}"
        shares = (format_percent(change[period]) for period in ("earlier", "later"))
        text = f"{difference:+.1f} ({interval})" if is_comparable else "not comparable"
        return label, *shares, text

    table = Table(
        f"Passwords under {comparison['min_length']} characters or "
        f"{format_guess_count(comparison['min_guesses'])}",
        ("period", *(f"to {day}" for day in comparison["last_days"]), "points (95% interval)"),
        [
            ("accounts", *(f"{count:,}" for count in comparison["accounts"]), ""),
            format_row("refused", comparison["refused"], comparison["verdict"] != "not_comparable"),
            format_row("too short", comparison["too_short"], True),
        ],
    )
    sentences = [_VERDICT_SENTENCES[comparison["verdict"]]]
    if comparison["verdict"] == "not_comparable":
        sentences.append(_LENGTH_SENTENCES[comparison["length_verdict"]])
    elif comparison["model_margin"]:
        sentences.append("Another release rated some accounts, and the interval allows for that.")
    if comparison["running"]:
        sentences.append(
            "This period's last day has not passed, and frequent users are counted first."
        )
    return format_tables([table], [" ".join(sentences)])
