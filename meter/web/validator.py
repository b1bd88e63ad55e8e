"""Applying a meter's policy to a submitted password, or to the password of a login."""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple
from unicodedata import normalize

from meter import InputError, Meter
from meter.web.meter_source import get_default_meter
from meter.web.refusal_counts import RefusalCounts
from meter.web.user_context import UserContext, UserFields, as_user_inputs
from meter.wording.renderer import Locale
from meter.wording.texts import LIMITS
from pwdist.errors import SettingError

type CurrentPasswordCheck = Callable[[str], bool]
"""Whether a password matches the user's stored hash."""

DEFAULT_USER_FIELDS = UserFields()

_logger = logging.getLogger("pwdist")
_report_logger = logging.getLogger("pwdist.report")


class Refusal(NamedTuple):
    """One reason to refuse a password.

    Attributes:
        code: The feedback code.
        message: The localized reason and advice, for the end user.
        params: The values of the message's placeholders.
    """

    code: str
    message: str
    params: Mapping[str, Any]


class PasswordValidator:
    """Applies a meter's policy to submitted passwords.

    Args:
        meter: The meter, or None for the shared default.
        report_only: Log each verdict to "pwdist.report", and refuse no password.
        compile: Call `meter.compile()` now. An installed package is already compiled.

    Attributes:
        tally: The counters of this validator's submits.

    Raises:
        SettingError: An argument has the wrong type.
    """

    def __init__(
        self, meter: Meter | None = None, *, report_only: bool = False, compile: bool | None = None
    ) -> None:
        if not isinstance(meter, Meter | None):
            raise SettingError(
                "meter must be a Meter, such as Meter.load('site.pwm'), "
                f"got {type(meter).__name__}."
            )
        if report_only not in (True, False):  # the string "false" is truthy
            raise SettingError(f"report_only must be True or False, got {report_only!r}.")
        if compile not in (True, False, None):
            raise SettingError(f"compile must be True or False, got {compile!r}.")
        self.meter = meter or get_default_meter()
        self._has_own_meter = meter is not None
        self.report_only = report_only
        self.tally = RefusalCounts()
        if compile:
            self.meter.compile()

    def inherit_from_site(self, site: PasswordValidator | None) -> PasswordValidator:
        """Resolve a field's validator against the application's.

        Args:
            site: The application's validator, or None.

        Returns:
            `self` if `site` is None or `self` was given a different meter. Otherwise `site`, except
                that a report-only validator adopts `site.meter` and returns itself.
        """
        if site is None or (self._has_own_meter and self.meter is not site.meter):
            return self
        if not self.report_only:
            return site
        self.meter = site.meter
        return self

    def get_refusals(
        self,
        password: str,
        context: UserContext | Iterable[object] | None = None,
        locale: Locale = None,
        is_current: CurrentPasswordCheck | None = None,
    ) -> list[Refusal]:
        """Validate a submitted password, and count it in `tally`.

        Args:
            password: The new password.
            context: A `UserContext`, or the user inputs alone.
            locale: The locale of the messages.
            is_current: Compares a password with the stored hash. It is called only if the policy
                accepts `password` and `context` has no old password.

        Returns:
            The refusals: empty if the password is accepted, and in report-only mode. Input over a
                limit is a refusal, not an exception.
        """
        if not isinstance(context, UserContext):
            context = UserContext(as_user_inputs(context))
        refusals = self._apply_policy(password, context, locale, submit=True)
        if not refusals and _is_unchanged(password, context, is_current):
            refusals = [Refusal("unchanged", self.meter.wording(locale).text("unchanged"), {})]
        self.tally.add(refusals)
        if self.report_only:
            self._log_verdict("refuse" if refusals else "accept")
            return []
        return refusals

    def check_login(
        self,
        password: str,
        user: object = None,
        fields: UserFields = DEFAULT_USER_FIELDS,
        locale: Locale = None,
    ) -> list[Refusal]:
        """Apply the policy to the password of a successful login, without updating `tally`.

        Args:
            password: The verified password.
            user: The user's record: an object, a mapping or None.
            fields: Selects the user inputs in `user`.
            locale: The locale of the messages.

        Returns:
            The policy violations, in report-only mode too. An exception is logged and gives [].
        """
        try:
            refusals = self._apply_policy(password, fields.collect_context({}, user), locale)
        except Exception as error:  # its message might quote the password
            _logger.error(
                "The password of a login was not checked: %s was raised.", type(error).__name__
            )
            return []
        return [refusal for refusal in refusals if refusal.code != "breach_file_damaged"]

    def _apply_policy(
        self, password: str, context: UserContext, locale: Locale, submit: bool = False
    ) -> list[Refusal]:
        try:
            result = self.meter.check(
                password,
                context.inputs,
                old_password=context.old_password,
                locale=locale,
                submit=submit,
            )
        except InputError as error:
            is_limit_error = error.code in LIMITS
            message = self.meter.wording(locale).text(error.code) if is_limit_error else str(error)
            return [Refusal(error.code, message, {})]
        return [
            Refusal(code, f"{message} {advice}".rstrip(), params)
            for code, message, advice, params, _ in result.feedback
        ]

    def _log_verdict(self, verdict: str) -> None:
        # The reasons and the score are omitted, since a timestamp can identify the account.
        _report_logger.warning(
            "report-only: would %s (%d of %d refused in this process, %.1f%%)",
            verdict,
            self.tally.refused,
            self.tally.checked,
            100 * self.tally.refusal_rate,
        )


def _is_unchanged(
    password: str, context: UserContext, is_current: CurrentPasswordCheck | None
) -> bool:
    # If the form has an old password field, `is_current` is skipped: otherwise the new password
    # field would be an oracle for the stored hash.
    if context.old_password is not None:
        return normalize("NFKC", password) == normalize("NFKC", context.old_password)
    return is_current is not None and is_current(password)
