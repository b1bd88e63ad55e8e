"""An audit as sentences and tables, shared by the terminal output and the HTML report."""

from collections.abc import Sequence

from meter.audit.comparison import Difference
from meter.audit.recommendation import is_advisable
from meter.audit.results import Audit, PolicyAudit, Share
from pwdist.report.table import Table, format_guess_count, format_percent, format_percent_range

TOO_FEW_ACCOUNTS = "too few accounts to tell"


def describe_findings(audit: Audit) -> list[str]:
    """Return paragraphs on the losses, recommendation and site model of `audit`."""
    findings = (
        _describe_recommendation(audit),
        _describe_offline_risk(audit),
        _describe_site_model(audit),
        _describe_standards(audit),
        _describe_exposure(audit),
    )
    return list(filter(None, findings))


def build_policies_table(audit: Audit) -> Table:
    """Return a table of refusals and losses for the baseline and each main policy of `audit`."""
    return _build_results_table(
        "Policies",
        audit,
        [audit.baseline, *_list_main_policies(audit)],
        f"Online is {format_guess_count(audit.online_guesses)} at each account, and offline "
        f"{format_guess_count(audit.offline_guesses)}. Losses are shares of the held-out accounts "
        "that a policy accepts, with 95% intervals. So each row is tested on different people, "
        "and a stricter policy can show a higher loss without being less safe. Refused users are "
        "taken to choose again as the accepted ones did; if they only add a character, more are "
        "lost.",
    )


def build_sweep_table(audit: Audit) -> Table:
    """Return a table of refusals and losses for the sweep of `audit`."""
    note = (
        "A threshold under 10^6 guesses is never advised: it weakens the checks on common "
        "passwords, the user's details and the old password."
    )
    return _build_results_table("Milder and stricter thresholds", audit, audit.sweep, note)


def build_standards_table(audit: Audit, policy_name: str) -> Table:
    """Tabulate a policy's pass or fail for each NIST and ASVS rule.

    Args:
        audit: The audit.
        policy_name: A key of `audit.standards`.

    Returns:
        A table with one row for each rule.
    """
    checks = audit.standards[policy_name]
    remedies = list(dict.fromkeys(check.remedy for check in checks if check.remedy))
    rows = [
        (
            check.requirement,
            check.nist or "-",
            check.asvs or "-",
            f"FAIL ({remedies.index(check.remedy) + 1})" if check.remedy else "pass",
        )
        for check in checks
    ]
    note = "".join(f"({number}) {remedy} " for number, remedy in enumerate(remedies, 1))
    note += "Hashing, throttling and the other rules are the site's own, and are not checked."
    title = f'"{policy_name}" against NIST SP 800-63B-4 and ASVS 5.0'
    return Table(title, ("rule", "NIST", "ASVS", "result"), rows, note)


def build_reasons_table(audit: Audit) -> Table:
    """Return a table of the refusal reasons for each policy of `audit`."""

    def format_reasons(policy: PolicyAudit) -> str:
        parts = (
            f"{format_percent(share)} {reason.replace('_', ' ')}"
            for reason, share in policy.reasons.items()
        )
        return ", ".join(parts) or "none"

    return Table(
        "Why accounts are refused",
        ("policy", "share of all accounts"),
        [(policy.name, format_reasons(policy)) for policy in _list_main_policies(audit)],
        "An account counts under the first reason that applies.",
    )


def build_differences_table(differences: Sequence[Difference], other_name: str) -> Table:
    """Tabulate a comparison of two audits.

    Args:
        differences: The result of `compare`.
        other_name: The display name of the second corpus.

    Returns:
        A table with one row for each measure.
    """

    def format_verdict(difference: Difference) -> str:
        if not difference.significant:
            return "could be another release" if difference.model_margin else "could be chance"
        return "higher" if difference.second.share > difference.first.share else "lower"

    rows = [
        (
            difference.measure,
            format_percent(difference.first.share),
            f"{format_percent(difference.second.share)}, {format_verdict(difference)}",
        )
        for difference in differences
    ]
    note = "Guesses are the default model's. A difference counts if p is at most 0.01."
    return Table(f"Beside {other_name}", ("accounts", "here", "there"), rows, note)


def _list_main_policies(audit: Audit) -> list[PolicyAudit]:
    return [audit.advised, *(policy for policy in audit.policies if policy != audit.advised)]


def _build_results_table(
    title: str, audit: Audit, policies: Sequence[PolicyAudit], note: str
) -> Table:
    rows = [
        (
            policy.name + (" (advised)" if policy == audit.advised else ""),
            format_percent(policy.refused_share),
            f"{policy.online_loss.accounts:,}",
            *(
                _format_loss(loss) if policy.is_measurable else TOO_FEW_ACCOUNTS
                for loss in (policy.online_loss, policy.offline_loss)
            ),
        )
        for policy in policies
    ]
    return Table(
        title, ("policy", "refused", "tested on", "lost online", "lost offline"), rows, note
    )


def _format_loss(loss: Share) -> str:
    return f"{format_percent(loss.share)} ({format_percent_range(loss.low, loss.high)})"


def _describe_exposure(audit: Audit) -> str:
    online, offline = audit.baseline.online_loss, audit.baseline.offline_loss
    if not audit.baseline.is_measurable:
        return f"Losses with no policy: {TOO_FEW_ACCOUNTS}."
    text = (
        f"With no policy, a simulated attacker with {format_guess_count(audit.online_guesses)} at "
        f"each of {online.accounts:,} held-out accounts takes {format_percent(online.share)}. "
        f"If the password hashes are stolen, {format_guess_count(audit.offline_guesses)} at each "
        f"take about {format_percent(offline.share)}. This attacker has studied only the other "
        "half of the accounts, so the online figure differs from that of the fit and advise "
        "commands, which estimate the best possible attacker."
    )
    if audit.best_attacker:
        text += f" Its 99% bounds are {format_percent_range(*audit.best_attacker)}."
    return text


def _describe_recommendation(audit: Audit) -> str:
    goal = f"online losses to {format_percent(audit.target)}"
    if audit.offline_target:
        goal += f" and offline losses to {format_percent(audit.offline_target)}"
    outcome = _describe_outcome(audit.advised)
    if audit.recommended:
        return f"The advised policy, which holds {goal}, is {outcome}"
    text = f"These accounts show no safe policy to hold {goal}. Until they do, use {outcome}"
    if audit.advised.meets_target:
        return text  # a note says why the corpus is no evidence
    return f"{text} Allow fewer guesses, add a second factor, or audit more accounts."


def _describe_offline_risk(audit: Audit) -> str:
    """Warn if the advised policy loses significantly more offline than the first safe one given."""
    advised = audit.advised
    given = next(
        (policy for policy in audit.policies if is_advisable(policy, audit.min_length)), advised
    )
    if (
        audit.offline_target
        or not (advised.is_measurable and given.is_measurable)
        or given.offline_loss.high >= advised.offline_loss.low
    ):
        return ""
    return (
        f'That advice is for online guessing alone. "{given.name}" refuses '
        f"{format_percent(given.refused_share)}, and of {given.offline_loss.accounts:,} accounts "
        f"loses {format_percent(given.offline_loss.share)} offline. "
        "If stolen hashes matter, audit again with an offline target."
    )


def _describe_outcome(policy: PolicyAudit) -> str:
    text = (
        f'"{policy.name}". It refuses any password under {policy.min_length} characters or found '
        f"within {format_guess_count(policy.min_guesses)}. In all it refuses "
        f"{format_percent(policy.refused_share)} of today's passwords."
    )
    if not policy.is_measurable:
        return f"{text} That leaves {TOO_FEW_ACCOUNTS} its losses."
    return (
        f"{text} Of {policy.online_loss.accounts:,} held-out accounts that it accepts, "
        f"{_format_loss(policy.online_loss)} fall online and "
        f"{format_percent(policy.offline_loss.share)} offline."
    )


def _describe_site_model(audit: Audit) -> str:
    site = audit.site_model
    if site is None:
        return "Half of this corpus is too little to build a site model from. Keep the default."
    if not site.is_measurable:
        return f'Under "{site.policy}" there are {TOO_FEW_ACCOUNTS} whether a site model helps.'
    verdict = "worth keeping" if site.worth_keeping else "not worth keeping: it has no clear gain"
    return (
        f"A site model is {verdict}. Under "
        f'"{site.policy}" it changes the verdict on {format_percent(site.changed.share)} of '
        f"accounts. Online losses are {format_percent(site.online_loss.share)} of "
        f"{site.online_loss.accounts:,} accounts with it, and "
        f"{format_percent(site.default_online_loss.share)} of "
        f"{site.default_online_loss.accounts:,} without."
    )


def _describe_standards(audit: Audit) -> str:
    checks = audit.standards[audit.advised.name]
    return (
        f"The advised policy passes {sum(check.passed for check in checks)} of the {len(checks)} "
        "NIST and ASVS rules that can be checked here. The table of rules gives any remedies."
    )
