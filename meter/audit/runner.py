"""The `audit` entry point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike

import numpy as np

from meter.audit.accounts import split_accounts
from meter.audit.attacks import Attacker
from meter.audit.blocklists import select_popular_passwords
from meter.audit.policy_evaluator import AttackSettings, PolicyEvaluator
from meter.audit.recommendation import MIN_ADVISED_GUESSES, compare_site_model, select_policy
from meter.audit.results import Audit, PolicyAudit, PolicyKind
from meter.audit.site_models import build_site_meter, may_overlap_corpus
from meter.audit.standards import check_standards
from meter.audit.verdict_cache import NO_POLICY, VerdictCache
from meter.blocklist import Blocklist
from meter.collect.strengths import Strengths, get_default_model_id
from meter.core import Meter
from meter.limits import require_iterable
from meter.policy.breaches.file import as_breaches
from meter.policy.policy import PRESETS, BreachSetting, Policy, PolicySetting, as_policy
from pwdist.corpus import Corpus
from pwdist.errors import SettingError
from pwdist.fitting.coverage import is_top_list
from pwdist.fitting.duplication import estimate_duplication
from pwdist.guessing.bounds import bounds
from pwdist.guessing.curve import MAX_RANK
from pwdist.report.table import format_percent
from pwdist.spectrum import Seed
from pwdist.targets import ONLINE_GUESSES, TARGET_LOSS

_GUESSABLE_POWERS = (3, 6, 10)
_SMALL_CORPUS_ACCOUNTS = 2000
_SWEPT_POWERS = range(13)


def audit(
    corpus: Corpus,
    policies: Iterable[str | PathLike[str]] | Mapping[str, PolicySetting] = tuple(PRESETS),
    *,
    strengths: Strengths | None = None,
    meter: Meter | None = None,
    site_words: Sequence[str] = (),
    breaches: BreachSetting = None,
    online_guesses: int = ONLINE_GUESSES,
    offline_guesses: int = 10**10,
    target: float = TARGET_LOSS,
    offline_target: float | None = None,
    min_length: int = 8,
    rng: Seed = 0,
) -> Audit:
    """Measure each policy's refusal rate, and its losses to guessing on held-out accounts.

    Args:
        corpus: The site's passwords with their counts.
        policies: Preset names and policy file paths, or a mapping from display names to policies.
            If a blocklist seems to be made from `corpus`, a list of the training half replaces it.
        strengths: The collection's histogram, required if `corpus` comes from a collection.
        meter: The meter that enforces the policies. None means the default model with `site_words`.
            If it seems to be built from `corpus`, a model of the training half replaces it.
        site_words: Words specific to the site, such as its name.
        breaches: A breach file, applied under every policy and the sweep.
        online_guesses: The guess budget per account at the login form, in [1, 10^30].
        offline_guesses: The guess budget per stolen hash, in [1, 10^30].
        target: The maximum acceptable online loss, in (0, 1).
        offline_target: The maximum acceptable offline loss, in (0, 1). None means no limit.
        min_length: The minimum length of the sweep and of the advised policy.
        rng: The seed or generator for the split.

    Returns:
        The results for each policy, and a recommendation.

    Raises:
        SettingError: An argument is invalid, or cannot be evaluated with `strengths`.
        CorpusError: `corpus` lacks counts or passwords, or its counts are ids or years.
    """
    _validate_guess_budgets(online_guesses=online_guesses, offline_guesses=offline_guesses)
    _validate_targets(target=target, offline_target=offline_target)
    named_policies = _resolve_policies(policies)
    length_only_policy = replace(NO_POLICY, min_length=min_length)
    if strengths is not None:
        _validate_collection_settings(
            strengths, [*named_policies.values(), length_only_policy], meter, breaches
        )
    duplication = estimate_duplication(corpus)
    generator = np.random.default_rng(rng)
    accounts = split_accounts(corpus, strengths, generator)
    breach_file = as_breaches(breaches)
    popular = select_popular_passwords(corpus, duplication.min_account_count)
    verdict_cache = VerdictCache(accounts, popular, duplication.min_account_count, breach_file)
    get_verdicts = verdict_cache.get_verdicts
    default_meter = Meter.default(site_words=site_words)
    with ThreadPoolExecutor(1) as pool:  # score in parallel with the mostly single-threaded build
        pool.submit(get_verdicts, default_meter, NO_POLICY)
        site_meter = build_site_meter(accounts.training, site_words, generator)
    enforcing_meter = meter or default_meter
    is_model_replaced = meter is not None and may_overlap_corpus(meter, corpus)
    if meter and is_model_replaced:
        substitute = _build_substitute(meter, site_meter, accounts.training, site_words, generator)
        enforcing_meter = substitute or default_meter
    models = dict.fromkeys([default_meter, enforcing_meter, site_meter or default_meter])
    guesses_by_model = [get_verdicts(model, NO_POLICY).guesses_log10 for model in models]
    evaluator = PolicyEvaluator(
        accounts,
        [Attacker(scenario, guesses_by_model) for scenario in accounts.scenarios],
        AttackSettings(online_guesses, target),
        AttackSettings(offline_guesses, offline_target),
    )

    evaluated_policies: dict[tuple[str, PolicyKind], Policy] = {}

    def evaluate_policy(
        name: str, kind: PolicyKind, policy: Policy, model: Meter = enforcing_meter
    ) -> PolicyAudit:
        evaluated_policies[name, kind] = policy
        is_learned = (
            is_model_replaced or model is site_meter or verdict_cache.is_blocklist_replaced(policy)
        )
        counts = accounts.test_counts if is_learned else accounts.counts
        return evaluator.evaluate_policy(name, kind, policy, get_verdicts(model, policy), counts)

    policy_results = [
        evaluate_policy(name, "given", policy) for name, policy in named_policies.items()
    ]
    sweep = _sweep_policies(evaluate_policy, min_length, popular, offline_target)
    is_complete_corpus = corpus.distinct < corpus.accounts and not is_top_list(corpus.spectrum)
    advised = select_policy(policy_results, sweep, min_length, is_complete_corpus)
    advised_policy, comparison = evaluated_policies[advised.name, advised.kind], None
    if site_meter:
        default_result, site_result = (
            evaluate_policy(advised.name, advised.kind, advised_policy, model)
            for model in (default_meter, site_meter)
        )
        default_accepts, site_accepts = (
            get_verdicts(model, advised_policy).acceptable for model in (default_meter, site_meter)
        )
        changed = evaluator.estimate_share(default_accepts != site_accepts, accounts.test_counts)
        comparison = compare_site_model(default_result, site_result, changed)
        if comparison.worth_keeping and meter is None:
            advised = replace(site_result, name=f"{advised.name}, site model", uses_site_model=True)
            sweep.append(advised)
    standards = {
        name: check_standards(
            # `min_breach_count` needs a breach source
            (meter or default_meter).with_policy(replace(policy, min_breach_count=1)),
            online_guesses,
            has_breach_file=breach_file is not None,
            has_site_words=bool(site_words),
        )
        for name, policy in ({advised.name: advised_policy} | named_policies).items()
    }
    baseline_verdicts = replace(
        get_verdicts(default_meter, NO_POLICY), acceptable=np.ones(len(accounts.lengths), bool)
    )
    is_blocklist_replaced = any(map(verdict_cache.is_blocklist_replaced, named_policies.values()))
    return Audit(
        accounts=corpus.accounts,
        site_words=list(site_words),
        online_guesses=online_guesses,
        offline_guesses=offline_guesses,
        target=target,
        offline_target=offline_target,
        baseline=evaluator.evaluate_policy(
            "no policy", "none", NO_POLICY, baseline_verdicts, accounts.counts
        ),
        best_attacker=_bound_optimal_loss(corpus, online_guesses, generator),
        guessable={
            10**power: evaluator.estimate_share(
                baseline_verdicts.guesses_log10 < power, accounts.counts
            )
            for power in _GUESSABLE_POWERS
        },
        policies=policy_results,
        min_length=min_length,
        sweep=sweep,
        advised=advised,
        recommended=advised if advised.meets_target and is_complete_corpus else None,
        standards=standards,
        site_model=comparison,
        notes=_build_notes(corpus, strengths, is_model_replaced, is_blocklist_replaced),
        duplication=duplication,
        model_shares=strengths.model_shares if strengths else {get_default_model_id(): 1.0},
    )


def _sweep_policies(
    evaluate_policy: Callable[[str, PolicyKind, Policy], PolicyAudit],
    min_length: int,
    popular: list[str],
    offline_target: float | None,
) -> list[PolicyAudit]:
    """Measure each `min_guesses` from 1 to 10^12, and one of them with `popular` blocked.

    A blocklist barely changes the offline loss, so it joins the lowest advisable threshold that
    meets `offline_target`.
    """
    sweep = [
        evaluate_policy(
            f"{min_length} characters" + (f", 10^{power} guesses" if power else ""),
            "threshold",
            Policy(min_length=min_length, min_guesses=10.0**power),
        )
        for power in _SWEPT_POWERS
    ]
    if popular:
        advisable = [result for result in sweep if result.min_guesses >= MIN_ADVISED_GUESSES]
        base = next(
            (result for result in advisable if result.offline_loss.high <= (offline_target or 1)),
            advisable[0],
        )
        blocklist = Blocklist.from_passwords(popular)
        policy = Policy(min_length=min_length, min_guesses=base.min_guesses, blocklist=blocklist)
        name = f"{base.name}, top {len(popular):,} blocked"
        sweep.insert(sweep.index(base) + 1, evaluate_policy(name, "blocklist", policy))
    return sweep


def _validate_guess_budgets(**budgets: int) -> None:
    for name, guesses in budgets.items():
        if not 1 <= guesses <= MAX_RANK:
            raise SettingError(f"{name} must be in [1, 10^30], got {guesses!r}.")


def _validate_targets(**targets: float | None) -> None:
    for name, share in targets.items():
        if share is not None and not 0 < share < 1:
            raise SettingError(f"{name} must be a share in (0, 1), such as 0.01, got {share!r}.")


def _build_substitute(
    meter: Meter,
    site_meter: Meter | None,
    training: Corpus,
    site_words: Sequence[str],
    rng: np.random.Generator,
) -> Meter | None:
    """Return a model of `training` accounts only, built from no more accounts than `meter` was."""
    account_count = meter.info["accounts"]
    if account_count >= training.accounts:
        return site_meter
    return build_site_meter(training.subsample(account_count, rng=rng), site_words, rng)


def _resolve_policies(
    policies: Iterable[str | PathLike[str]] | Mapping[str, PolicySetting],
) -> dict[str, Policy]:
    if not isinstance(policies, Mapping):
        names = list(require_iterable(policies, "policies"))
        if not all(isinstance(name, str | PathLike) for name in names):
            raise SettingError(
                "policies must be names or paths. Pass Policy objects in a dict by name."
            )
        policies = {str(name): name for name in names}
    if not policies:
        raise SettingError("policies must not be empty.")
    return {name: as_policy(setting) for name, setting in policies.items()}


def _validate_collection_settings(
    strengths: Strengths, policies: list[Policy], meter: Meter | None, breaches: BreachSetting
) -> None:
    if meter or breaches or any(policy.min_cracked_share or policy.breaches for policy in policies):
        raise SettingError(
            "meter, breaches and min_cracked_share cannot be used with strengths: a collection "
            "stores only the default model's guess numbers for its rare passwords."
        )
    for policy in policies:
        # Raises SettingError unless both thresholds are class edges.
        strengths.refused_share(policy.min_length, policy.min_guesses)


def _bound_optimal_loss(
    corpus: Corpus, guesses: int, rng: np.random.Generator
) -> tuple[float, float] | None:
    if is_top_list(corpus.spectrum) or estimate_duplication(corpus).factor > 1:
        return None
    curve = bounds(corpus, rng=rng)
    return float(curve.lower(guesses)), float(curve.upper(guesses))


def _build_notes(
    corpus: Corpus,
    strengths: Strengths | None,
    is_model_replaced: bool,
    is_blocklist_replaced: bool,
) -> list[str]:
    notes = []
    if is_top_list(corpus.spectrum):
        notes.append(
            "The corpus looks like a top-N list. Every share is of its accounts alone, whose "
            "passwords are weaker than the rest of the site's, so no policy is shown to meet "
            "the target."
        )
    if corpus.accounts < _SMALL_CORPUS_ACCOUNTS:
        notes.append("With so few accounts every loss is rough. Go by the intervals.")
    if corpus.distinct == corpus.accounts:
        notes.append(
            "No password occurs twice. If the list has lost its counts, the true losses are far "
            "higher, so no policy is shown to meet the target."
        )
    notes += estimate_duplication(corpus).make_notes(
        "The attacker has seen copies of the held-out accounts, so the true losses are lower. For "
        "exact figures, give each account once."
    )
    if strengths is not None:
        notes.append(
            "A collection has no text for its rare passwords. Blocklists, site words and the site "
            "model are tried on its popular ones alone, so they would refuse more than is shown. "
            "Losses are estimates: an attacker who studies the site takes more, and the intervals "
            "allow for that."
        )
        if other_share := 1 - strengths.model_shares.get(get_default_model_id(), 0):
            notes.append(
                f"Another release's default model rated {format_percent(other_share)} of the "
                "accounts. This release may refuse more or fewer of their rare passwords."
            )
    if is_blocklist_replaced:
        notes.append(
            "A policy's blocklist seems to come from these accounts. One made from half of them "
            "stands in, and is measured on the other half."
        )
    if is_model_replaced:
        notes.append(
            "The model seems to have seen these accounts. One built from no more than half of them "
            "stands in, and is measured on the other half."
        )
    return notes
