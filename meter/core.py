"""`Meter`: scores passwords with a model, and applies a policy to the scores."""

import copy
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from meter.limits import (
    MAX_USER_INPUTS,
    join_user_inputs,
    normalize_passwords,
    normalize_text,
    require_iterable,
)
from meter.model.costs import MILLI
from meter.model.entries import add_site_words
from meter.model.file import Arrays
from meter.model.formats import load_default_arrays, open_model, save_model, select_overlay
from meter.model.schema import EDITPSM, MAX_STORED_PASSWORDS, decode_json, validate_overlay
from meter.model.shared import MAX_REORDERED_GUESSES
from meter.policy.breaches.file import as_breaches
from meter.policy.context_words import WordIndex
from meter.policy.file import read_words
from meter.policy.policy import BreachSetting, Policy, PolicySetting, as_policy
from meter.policy.rules import Rules, get_rank_guesses
from meter.result import AppliedPolicy, Result, Results
from meter.scoring.engine import Engine
from meter.scoring.feedback_keys import KEYED_PIECES, compute_feedback_keys
from meter.scoring.raw_score import IN_HEAD, SMALL_EDIT, RawScore
from meter.scoring.verdict import SCORE_THRESHOLDS, read_raw_score
from meter.wording.renderer import HostLocale, Locale, Wording, Wordings

if TYPE_CHECKING:
    from meter.editpsm.profiles import Profile
    from meter.editpsm.scoring import EditPsm
    from pwdist import Corpus, Distribution

type Path = str | os.PathLike[str]
type _ParsedUser = tuple[str, WordIndex | None, str]
"""(joined inputs including the old password, context word index, old password in NFC)"""

_NO_USER: _ParsedUser = "", None, ""


class Meter:
    """Rates passwords. It is thread-safe and fork-safe.

    Create one with `default`, `load` or `build`. The constructor takes a model's `arrays`, and
    `site_words`, `policy`, `word_list` and `breaches` as for `default`.

    Attributes:
        editpsm: The model's EditPSM network, or None.
    """

    def __init__(
        self,
        arrays: Arrays,
        site_words: Iterable[str] = (),
        policy: PolicySetting = None,
        word_list: Iterable[str] = (),
        breaches: BreachSetting = None,
    ) -> None:
        if arrays is not load_default_arrays():
            validate_overlay(arrays)
        self._arrays = _add_words(arrays, site_words, word_list)
        self._info: dict[str, Any] = decode_json(arrays["info"], dict)
        self._breaches = as_breaches(breaches)
        self._set_policy(as_policy(policy))
        self.editpsm: EditPsm | None = None
        if any(name.startswith(EDITPSM) for name in arrays):
            from meter.editpsm import scoring  # most models have no network

            self.editpsm = scoring.EditPsm.from_model(arrays)

    @classmethod
    def default(
        cls,
        *,
        site_words: Iterable[str] = (),
        word_list: Iterable[str] = (),
        policy: PolicySetting = None,
        breaches: BreachSetting = None,
    ) -> Meter:
        """Return a meter with the bundled model. It needs no corpus and no network access.

        Args:
            site_words: The site's name and topic words, which attackers try early.
            word_list: Further words of the site's field, which count as dictionary words.
            policy: A `Policy`, a preset's name, a TOML file or a mapping of settings.
            breaches: A breach file, whose passwords are refused under every policy.

        Raises:
            SettingError: A setting is invalid.
            BreachFileError: `breaches` is not a usable breach file.
        """
        return cls(load_default_arrays(), site_words, policy, word_list, breaches)

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        site_words: Iterable[str] = (),
        word_list: Iterable[str] = (),
        policy: PolicySetting = None,
        breaches: BreachSetting = None,
    ) -> Meter:
        """Load a model file. The meter holds a copy, so the file may then be overwritten.

        `site_words`, `word_list`, `policy` and `breaches` are as for `default`.

        Args:
            path: A file from `save`.

        Raises:
            ModelError: The file is corrupt, or is not a model.
        """
        return cls(open_model(path), site_words, policy, word_list, breaches)

    @classmethod
    def build(
        cls,
        corpus: Corpus,
        *,
        site_words: Iterable[str] = (),
        word_list: Iterable[str] = (),
        policy: PolicySetting = None,
        breaches: BreachSetting = None,
        law: str | Distribution | None = None,
        total_accounts: int | None = None,
        rng: np.random.Generator | int | None = 0,
        editpsm: str | Profile | None = None,
        popular: Corpus | None = None,
        checkpoint: Path | None = None,
        progress: bool = False,
    ) -> Meter:
        """Build a model from a corpus. It stores only what five accounts or passwords share.

        Duplicated rows raise that minimum, with a `PwdistWarning`; `info["duplication"]` has it.
        `site_words`, `word_list`, `policy` and `breaches` are as for `default`.

        Args:
            corpus: The site's corpus.
            law: A law's name or a fit. Defaults to the best predictor of held-out accounts.
            total_accounts: The site's size. Required if `corpus` is a top-N list.
            rng: A generator or a seed.
            editpsm: "small", "paper" or a `Profile`, to train the EditPSM network too.
            popular: Another corpus from which to take EditPSM's popular passwords.
            checkpoint: A file from which EditPSM's training resumes, if it exists.
            progress: Show progress bars while EditPSM trains.

        Raises:
            CorpusError: `corpus` has no counts, or is too small for EditPSM.
            FitError: The law cannot be fitted, or a top-N list lacks `total_accounts`.
            SettingError: An argument is invalid.
        """
        from meter.building.site.builder import build_site_model

        policy, generator = as_policy(policy), np.random.default_rng(rng)
        breaches = as_breaches(breaches)
        base_arrays = _add_words(load_default_arrays(), site_words, word_list)
        arrays = build_site_model(base_arrays, corpus, law, generator, total_accounts)
        if editpsm is not None:
            from meter.building.editpsm.training import train_model_arrays  # imports PyTorch

            arrays |= train_model_arrays(
                corpus,
                generator,
                profile=editpsm,
                popular=popular,
                rng=rng,
                checkpoint=checkpoint,
                progress=progress,
            )
        return cls(arrays, policy=policy, breaches=breaches)

    def save(self, path: Path) -> None:
        """Write the model and its site words, but not the policy, to `path` with mode 0600."""
        save_model(path, self._arrays)

    def compile(self) -> None:
        """Load the native kernel. In an installed package it is already loaded."""
        self._engine.load_native_code()
        self._rules.use_native_kernel()

    def check(
        self,
        password: str,
        user_inputs: Iterable[str] | None = None,
        *,
        old_password: str | None = None,
        locale: Locale = None,
        submit: bool = False,
    ) -> Result:
        """Rate a password.

        Args:
            password: The password as typed.
            user_inputs: The user's name, email address and similar details.
            old_password: Counts as a user input, but gives no context word. The feedback names it
                if it causes the refusal.
            locale: The feedback's language: a tag such as "de", or an `Accept-Language` header.
            submit: Also query the policy's range API. Never set it for a key press.

        Returns:
            The password's strength and the policy's verdict.

        Raises:
            InputError: An argument is not a str, or exceeds a limit.
            PwdistError: The range API would block a running event loop.
        """
        normalized = normalize_text(password)
        user = _NO_USER
        if old_password or user_inputs is not None:
            user = self._parse_user(user_inputs, old_password)
        wording = self._wordings[locale] if locale else self._default_wording
        return self._rate_password(normalized, password, user, wording, submit)

    def check_each(
        self,
        passwords: Iterable[str],
        user_inputs: Iterable[str] | None = None,
        *,
        old_password: str | None = None,
        locale: Locale = None,
    ) -> list[Result]:
        """Rate several passwords for one user, whose inputs are parsed once.

        Args:
            passwords: The passwords as typed. The range API is not queried.
            user_inputs: As for `check`.
            old_password: As for `check`.
            locale: As for `check`.

        Returns:
            What `check` returns for each password, in order.

        Raises:
            InputError: An argument is not a str, or exceeds a limit.
        """
        typed = list(require_iterable(passwords, "passwords"))
        pairs = zip(normalize_passwords(typed), typed, strict=True)
        user, wording = self._parse_user(user_inputs, old_password), self._wordings[locale]
        return [self._rate_password(*pair, user, wording, False) for pair in pairs]

    def check_many(self, passwords: Iterable[str], *, feedback_keys: bool = False) -> Results:
        """Rate many passwords at once, on every core.

        Args:
            passwords: The passwords as typed. The range API is not queried.
            feedback_keys: Also compute `Results.feedback_keys`.

        Returns:
            Arrays with a row for each password.

        Raises:
            InputError: A password is not a str, or is too long. Its `index` is the row.
        """
        typed = list(require_iterable(passwords, "passwords"))
        normalized = normalize_passwords(typed)
        lengths = np.fromiter(map(len, normalized), np.int64, len(normalized))
        raw_scores = self._engine.score_batch(normalized, KEYED_PIECES * feedback_keys)
        if self.editpsm is not None:
            rows = np.flatnonzero(raw_scores["flags"] & IN_HEAD == 0)
            raw_scores["guesses"][rows], is_small_edit = self.editpsm.refine_guesses(
                [normalized[row] for row in rows.tolist()],
                raw_scores["guesses"][rows],
                raw_scores["upper_bound"][rows],
            )
            raw_scores["flags"][rows] |= SMALL_EDIT * is_small_edit
        guesses, is_short = raw_scores["guesses"], lengths < self.policy.min_length
        # By the model's guess number, before a breach rank lowers it.
        is_weak = guesses < self._applied_policy.min_guesses
        acceptable = ~(is_short | is_weak)
        broken_rules: dict[str, NDArray[np.bool_]] = defaultdict(partial(np.zeros_like, acceptable))
        if self._rules.has_local_rules:
            for row, violations in enumerate(
                map(self._rules.find_violations, normalized, typed, strict=True)
            ):
                for code, _, _ in violations:
                    broken_rules[code][row], acceptable[row] = True, False
                if violations and (max_guesses := get_rank_guesses(violations)) is not None:
                    guesses[row] = min(guesses[row], max_guesses)
        guesses_log10 = guesses / MILLI
        keys = None
        if feedback_keys:
            keys = compute_feedback_keys(raw_scores, is_short, is_weak, broken_rules)
        shares = self._applied_policy.shares.take(guesses, mode="clip")
        scores = np.searchsorted(SCORE_THRESHOLDS, guesses_log10, side="right")
        return Results(guesses_log10, scores, shares, acceptable, dict(broken_rules), keys)

    @property
    def policy(self) -> Policy:
        """The policy that decides whether a password is acceptable."""
        return self._policy

    def wording(self, locale: Locale = None) -> Wording:
        """Return the message renderer for the language that best matches `locale`."""
        return self._wordings[locale]

    def with_policy(self, policy: PolicySetting) -> Meter:
        """Return a meter with the same model and `breaches`, and another policy.

        Args:
            policy: As for `default`. It replaces the current policy entirely.

        Raises:
            SettingError: `policy` is invalid.
        """
        clone = copy.copy(self)
        clone._set_policy(as_policy(policy))
        if clone._model is self._model:
            clone._engine = self._engine
        return clone

    def build_bundle(
        self, locales: Iterable[str | HostLocale] = (), *, with_words: bool = True
    ) -> dict[str, bytes]:
        """Build the ES modules that score in a browser, as `pwdist bundle` does.

        They are public. They hold the compact default model, and the policy's thresholds and
        messages, but nothing that a site's model has learned of its passwords.

        Args:
            locales: The feedback's languages besides English.
            with_words: Whether to publish the site words and the word list.

        Returns:
            The contents by file name. "index.js" imports the others.

        Raises:
            SettingError: A language of `locales` is not available.
        """
        from meter.browser.bundle import build_bundle  # deferred for start-up time

        locales = require_iterable(locales, "locales")
        return build_bundle(self._model, self.policy, locales, with_words=with_words)

    def without_editpsm(self) -> Meter:
        """Return a copy that scores without the EditPSM network."""
        clone = copy.copy(self)
        clone._arrays = {n: a for n, a in self._arrays.items() if not n.startswith(EDITPSM)}
        clone.editpsm = None
        clone.__dict__.pop("info", None)
        return clone

    @cached_property
    def info(self) -> dict[str, Any]:
        """The model's build metadata and content hash. Do not expose it to end users."""
        digest = hashlib.sha256()
        for name in sorted(select_overlay(self._arrays)):
            digest.update(np.ascontiguousarray(self._arrays[name]).data)
        return self._info | {"id": digest.hexdigest()[:16], "editpsm": self.editpsm is not None}

    def popular(self, limit: int) -> list[str]:
        """Return the first `limit` (at most 10,000) of the site's head, then the public list."""
        lists = (decode_json(self._arrays[name], list) for name in ("site.popular", "popular"))
        return [*dict.fromkeys(chain(*lists))][: min(limit, MAX_STORED_PASSWORDS)]

    def __repr__(self) -> str:
        return f"<Meter of {self._info.get('accounts')} accounts, {self.policy}>"

    def __copy__(self) -> Meter:
        """Share the engine. By default `copy` would rebuild it through `__reduce__`."""
        clone = object.__new__(type(self))
        vars(clone).update(vars(self))
        return clone

    def __reduce__(self) -> tuple[Any, ...]:
        default = load_default_arrays()
        changed_arrays = {
            name: array for name, array in self._arrays.items() if array is not default.get(name)
        }
        return _restore_meter, (changed_arrays, self.policy, self._breaches)

    def _set_policy(self, policy: Policy) -> None:
        self._policy = policy
        self._model = add_site_words(self._arrays, policy.site_words, policy.word_list)
        self._applied_policy = AppliedPolicy(self._arrays["law"], self._info["seen_log10"], policy)
        min_guesses = self._applied_policy.min_guesses
        if self._arrays["site.head_size"][0] and min_guesses < MAX_REORDERED_GUESSES:  # `SiteHead`
            self._model = self._model | {"policy_min_guesses": np.array([min_guesses], np.int32)}
        self._engine = Engine.create_with_default(self._model)
        self._rules = Rules(policy, self._model, self._breaches)
        self._criteria = self._applied_policy.build_criteria()
        self._wordings = Wordings(policy.messages)
        self._default_wording = self._wordings.english

    def _parse_user(
        self, user_inputs: Iterable[str] | None, old_password: str | None
    ) -> _ParsedUser:
        if not old_password:
            inputs = "" if user_inputs is None else join_user_inputs(user_inputs)
            return inputs, self._rules.index_user_words(inputs), ""
        inputs, all_inputs = _join_with_old_password(user_inputs, old_password)
        return all_inputs, self._rules.index_user_words(inputs), normalize("NFC", old_password)

    def _rate_password(
        self, password: str, typed: str, user: _ParsedUser, wording: Wording, submit: bool
    ) -> Result:
        """Rate `password`, which is the NFC of `typed`."""
        inputs, user_words, old_password = user
        rules, engine, applied_policy = self._rules, self._engine, self._applied_policy
        violations = (
            rules.find_violations(password, typed, user_words) if rules.has_local_rules else ()
        )
        criteria = applied_policy.build_criteria(violations) if violations else self._criteria
        raw_score = None
        if self.editpsm is not None:
            raw_score = self._score_with_editpsm(self.editpsm, password, inputs)
        verdict = engine.check_password(password, inputs, criteria, old_password, raw_score)
        result = Result(verdict, violations, applied_policy, wording)
        if submit and rules.range_api and result.acceptable:
            status, violations = rules.query_range_api(typed)
            criteria, raw_score = applied_policy.build_criteria(violations), read_raw_score(verdict)
            verdict = engine.check_password(password, inputs, criteria, raw_score=raw_score)
            return Result(verdict, violations, applied_policy, wording, status)
        return result

    def _score_with_editpsm(self, editpsm: EditPsm, password: str, inputs: str) -> RawScore:
        raw_score = self._engine.score_password(password, inputs)
        if raw_score.flags & IN_HEAD:
            return raw_score
        refined, is_small_edit = editpsm.refine_guesses(
            [password], [raw_score.guesses], [raw_score.upper_bound]
        )
        flags = raw_score.flags | SMALL_EDIT * is_small_edit.item()
        return raw_score._replace(guesses=refined.item(), flags=flags)


def _add_words(arrays: Arrays, site_words: Iterable[str], word_list: Iterable[str]) -> Arrays:
    """Parse both word lists as a policy does, and add them to the model."""
    words = read_words(site_words, "site_words"), read_words(word_list, "word_list")
    return add_site_words(arrays, *words)


def _join_with_old_password(
    user_inputs: Iterable[str] | None, old_password: str
) -> tuple[str, str]:
    """Return the joined inputs, and the same with `old_password` first and deduplicated."""
    iterable = () if user_inputs is None else require_iterable(user_inputs, "user_inputs")
    inputs = list(islice(iterable, MAX_USER_INPUTS + 1))
    other_inputs = [text for text in inputs if text != old_password]
    return join_user_inputs(inputs), join_user_inputs([old_password, *other_inputs])


def _restore_meter(changed_arrays: Arrays, policy: Policy, breaches: BreachSetting) -> Meter:
    return Meter(load_default_arrays() | changed_arrays, policy=policy, breaches=breaches)
