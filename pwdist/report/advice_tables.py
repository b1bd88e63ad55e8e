"""Advice and bounds as tables."""

from collections.abc import Callable, Sequence
from itertools import groupby

from pwdist.advice import Advice, Loss
from pwdist.guessing.bounds import BoundComparison
from pwdist.guessing.curve import Basis
from pwdist.report.table import (
    Table,
    format_guess_count,
    format_integer,
    format_percent,
    format_percent_range,
)
from pwdist.targets import ONLINE_GUESSES

_BASIS_MARKERS: dict[Basis, str] = {"observed": "", "fitted": " ~", "extrapolated": " *"}


def build_advice_tables(advice: Advice) -> list[Table]:
    """Format advice as tables.

    Args:
        advice: The result of `advise`.

    Returns:
        Five tables: losses, their intervals, blocklist sizes, guess limits and guessing metrics.
    """
    guesses = [rate.guesses for rate in advice.success_rates]
    header = ("blocklist", *map(format_guess_count, guesses))
    min_blocklists = {
        loss.guesses: _format_blocklist_size(loss.blocklist) + _BASIS_MARKERS[loss.basis]
        for loss in advice.blocklist_needed
    }
    goal = f"To lose at most {format_percent(advice.target)} of accounts"
    return [
        Table(
            "Accounts lost to online guessing",
            header,
            _build_loss_rows(
                advice, lambda loss: format_percent(loss.share) + _BASIS_MARKERS[loss.basis]
            ),
            f"A blocklist is the corpus's own top passwords. Unmarked figures come from observed "
            f"counts. ~ comes from the {advice.law} law, and * is extrapolated beyond the observed "
            "ranks. The attacker knows the site's distribution and its blocklist. Users of a "
            "blocked password are taken to choose as the rest did; if they pick near variants "
            "instead, more are lost.",
        ),
        Table(
            "Their 95% intervals",
            header,
            _build_loss_rows(advice, lambda loss: format_percent_range(loss.low, loss.high)),
        ),
        Table(
            f"{goal}, block",
            ("if an attacker gets", "blocklist"),
            [(format_guess_count(k), min_blocklists.get(k, "no list is enough")) for k in guesses],
            f"The blocklist command can write the top {advice.writable_blocklist:,}: it leaves out "
            f"what fewer than {advice.duplication.min_account_count:,} accounts use. Where no list "
            "is enough, an audit shows what a strength policy buys. These limits go by the "
            "estimate, and an audit by the upper end of its interval.",
        ),
        Table(
            f"{goal}, allow",
            ("with", "guesses at each account"),
            [
                (
                    _format_blocklist_size(loss.blocklist),
                    format_integer(loss.guesses) + _BASIS_MARKERS[loss.basis],
                )
                for loss in advice.guesses_allowed
            ],
            "That counts all the guesses in a password's lifetime. 0 means that one is too many.",
        ),
        _build_metrics_table(advice),
    ]


def describe_verdict(advice: Advice) -> str:
    """State in plain words whether the site meets its target, and whether a blocklist would.

    Args:
        advice: The result of `advise`. The verdict is for `ONLINE_GUESSES` if that was computed,
            and otherwise for the largest guess count.

    Returns:
        One paragraph.
    """
    guess_counts = [rate.guesses for rate in advice.success_rates]
    guesses = ONLINE_GUESSES if ONLINE_GUESSES in guess_counts else max(guess_counts)
    losses = {loss.blocklist: loss for loss in advice.losses if loss.guesses == guesses}

    def select_by_interval(loss: Loss, within: str, unclear: str, above: str) -> str:
        if loss.high <= advice.target:
            return within
        return above if loss.low > advice.target else unclear

    def format_loss(loss: Loss) -> str:
        return f"{format_percent(loss.share)} ({format_percent_range(loss.low, loss.high)})"

    verdict = select_by_interval(
        losses[0],
        "This site meets the target for online guessing.",
        "These accounts can't show whether the site meets the target for online guessing.",
        "This site's passwords are too easy to guess.",
    )
    text = (
        f"{verdict} The best possible attacker, with {format_guess_count(guesses)} at each of "
        f"{advice.accounts:,} accounts, takes {format_loss(losses[0])}. The target is "
        f"{format_percent(advice.target)}."
    )
    blocked = losses.get(advice.writable_blocklist)
    if blocked and blocked.blocklist and losses[0].high > advice.target:
        effect = select_by_interval(blocked, "meets it", "may not meet it", "does not meet it")
        text += (
            f" Blocking the site's top {blocked.blocklist:,} passwords {effect}: the loss is then "
            f"{format_loss(blocked)}."
        )
    return (
        f"{text} A blocklist alone still accepts other common passwords and a user's own details, "
        "so use the policy that an audit advises. The audit's losses differ from these: it "
        "simulates an attacker who has studied only half of the accounts."
    )


def build_bounds_table(law: str, bounds: Sequence[BoundComparison]) -> Table:
    """Format a law's comparison with the distribution-free bounds.

    Args:
        law: The law's name.
        bounds: At least one comparison.

    Returns:
        A table with a row for each guess count.
    """

    def format_law_cell(bound: BoundComparison) -> str:
        return format_percent(bound.law_share) + (
            "" if bound.law_is == "within" else f" ({bound.law_is})"
        )

    def compute_violation(bound: BoundComparison) -> float:
        return max(bound.lower - bound.law_share, bound.law_share - bound.upper)

    worst = max(bounds, key=compute_violation)
    verdict = f"The {law} law stays within them."
    if worst.law_is != "within":
        verdict = (
            f"The {law} law leaves them where marked, at worst by "
            f"{format_percent(compute_violation(worst))} of accounts, "
            f"at {format_guess_count(worst.guesses)}."
        )
    return Table(
        "What the best attacker takes",
        ("guesses", "99% bounds", law),
        [
            (format_integer(b.guesses), format_percent_range(b.lower, b.upper), format_law_cell(b))
            for b in bounds
        ],
        f"The bounds assume no law. {verdict} Where they lie far apart, the corpus can't tell.",
    )


def _build_loss_rows(advice: Advice, format_cell: Callable[[Loss], str]) -> list[tuple[str, ...]]:
    rows = groupby(advice.losses, lambda loss: loss.blocklist)
    return [(_format_blocklist_size(size), *map(format_cell, row)) for size, row in rows]


def _build_metrics_table(advice: Advice) -> Table:
    rows = [("min-entropy", "", f"{advice.min_entropy_bits:.1f}")]
    rows += [
        (
            f"success rate of {format_guess_count(rate.guesses)}",
            format_percent(rate.share),
            f"{rate.bits:.1f}{_BASIS_MARKERS[rate.basis]}",
        )
        for rate in advice.success_rates
    ]
    rows += [
        (
            f"guesswork for {format_percent(work.share)} of accounts",
            f"{format_integer(work.guesswork)} guesses each, "
            f"stopping at {format_integer(work.work_factor)}",
            f"{work.bits:.1f}{_BASIS_MARKERS[work.basis]}",
        )
        for work in advice.guesswork
    ]
    if advice.unseen_share is not None:
        rows.append(("chance of an unseen password", format_percent(advice.unseen_share), ""))
    note = "Bits give the length of a random key that would be as hard to guess."
    return Table("Guessing metrics, with no blocklist", ("metric", "value", "bits"), rows, note)


def _format_blocklist_size(size: int) -> str:
    return f"top {size:,}" if size else "no blocklist"
