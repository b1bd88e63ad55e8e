"""Django's password validator, which also loads the site's meter from the settings."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cache, cached_property, partial
from typing import Any, Self

from django.conf import settings
from django.contrib.auth.password_validation import get_default_password_validators
from django.core.exceptions import ValidationError
from django.core.signals import setting_changed
from django.dispatch import receiver
from django.forms import BaseForm
from django.utils import translation
from django.utils.functional import Promise
from django.views.decorators.debug import sensitive_variables

from meter import Policy
from meter.adapters.django.django_compat import find_validating_form, verify_frameworks
from meter.adapters.django.locales import get_active_locale
from meter.adapters.django.submission import find_user, is_current_password, read_fields
from meter.policy.breaches.file import Breaches
from meter.policy.policy import BreachSetting, PolicySetting
from meter.web.settings import create_validator
from meter.web.user_context import DEFAULT_FIELDS, UserFields
from meter.web.validator import PasswordValidator, Refusal
from pwdist.errors import SettingError

_METER_OPTIONS = frozenset({"model", "site_words", "policy", "breaches", "report_only", "compile"})


class StrengthValidator:
    """Refuses a weak password. The endpoint in `.urls` scores with this validator's meter.

    An omitted option is read from the corresponding setting, such as `PWDIST_MODEL`. A field's
    validator with no meter options shares the meter of the one in `AUTH_PASSWORD_VALIDATORS`.

    Args:
        model: A model file.
        site_words: The site's name and subject.
        policy: A preset's name, a policy file, a `Policy` or a dict of its keys.
        breaches: A breach file.
        report_only: Log each verdict and refuse nothing.
        compile: Compile the meter when it is loaded.
        user_attributes: The form fields and user attributes that count as user inputs.
        old_password_field: The form field of the old password. On a field's validator the form
            must have it; in `AUTH_PASSWORD_VALIDATORS` it applies to the forms that do.
        message: Replaces the meter's feedback messages.

    Raises:
        PwdistError: An option is invalid.
    """

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] | None = None,
        site_words: Iterable[str | Promise] | None = None,
        policy: PolicySetting = None,
        breaches: BreachSetting = None,
        report_only: bool | None = None,
        compile: bool | None = None,
        user_attributes: Iterable[str] | None = None,
        old_password_field: str | None = None,
        message: str | Promise | None = None,
    ) -> None:
        options = {
            "model": model,
            "site_words": site_words,
            "policy": policy,
            "breaches": breaches,
            "report_only": report_only,
            "compile": compile,
            "user_attributes": user_attributes,
            "old_password_field": old_password_field,
            "message": message,
        }
        self._options = {name: value for name, value in options.items() if value is not None}
        self._fields = UserFields(user_attributes, old_password_field)
        self._has_own_meter = not _METER_OPTIONS.isdisjoint(self._options)
        self.message = message
        if self._has_own_meter:
            self.gate = create_validator(self._get_setting)

    @cached_property
    def gate(self) -> PasswordValidator:
        """The `PasswordValidator` with the meter and the policy, created on first use."""
        return create_validator(self._get_setting)

    def get_user_fields(self, user: object, old_password_field: str | None = None) -> UserFields:
        """Return the names of the fields that supply user inputs and the old password.

        Args:
            user: A user or None. A custom model names its own login and email fields.
            old_password_field: Overrides this validator's option, the site's and the setting.
        """
        return _build_user_fields(
            self._fields.names,
            old_password_field or self._fields.old_password_field or _get_site_old_password_field(),
            getattr(user, "USERNAME_FIELD", None),
            getattr(user, "EMAIL_FIELD", "email"),
        )

    @sensitive_variables()
    def validate(self, password: str, user: object = None) -> None:
        """Validate for `validate_password`, with the form that is being validated, if any.

        Args:
            password: The new password.
            user: Its owner. The default is the form's user.

        Raises:
            ValidationError: The policy refuses `password`.
        """
        verify_frameworks()
        form, data = find_validating_form() or (None, {})
        self._validate_submission(self.gate, password, form, data, user)

    @sensitive_variables()
    def __call__(self, password: str) -> None:
        """Validate as a field's validator. See `validate`."""
        verify_frameworks()
        form, data = find_validating_form() or (None, {})
        password_validator = (self if self._has_own_meter else get_site_validator()).gate
        self._validate_submission(
            password_validator, password, form, data, None, self._fields.old_password_field
        )

    def get_help_text(self) -> str:
        """Return the policy's help text in the active language."""
        meter = self.gate.meter
        return meter.wording(get_active_locale()).text("help", min_length=meter.policy.min_length)

    def deconstruct(self) -> tuple[str, tuple[()], dict[str, Any]]:
        """Return the import path, arguments and keyword arguments that a migration serializes."""
        options: dict[str, Any] = dict(self._options)
        if isinstance(policy := options.get("policy"), Policy):
            options["policy"] = {item.name: getattr(policy, item.name) for item in fields(policy)}
        return "meter.adapters.django.StrengthValidator", (), _replace_breach_files(options)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StrengthValidator) and self.deconstruct() == other.deconstruct()

    def __hash__(self) -> int:
        return hash(frozenset(self._options))

    def __deepcopy__(self, _memo: object) -> Self:
        return self  # a copied field must not copy the model

    def _get_setting(self, name: str, default: Any) -> Any:
        option = name.removeprefix("PWDIST_").lower()
        value = self._options.get(option, getattr(settings, name, default))
        return _translate_site_words(value) if option == "site_words" else value

    def _validate_submission(
        self,
        password_validator: PasswordValidator,
        password: str,
        form: Any,
        data: Mapping[str, Any],
        user: object,
        old_password_field: str | None = None,
    ) -> None:
        if form is not None:
            data = read_fields(form, data)
            if old_password_field is not None:
                _require_field(form, old_password_field)
            if user is None:
                user = find_user(form, self.get_user_fields(None, old_password_field))
        user_context = self.get_user_fields(user, old_password_field).collect_context(data, user)
        is_current = partial(is_current_password, user)
        if refusals := password_validator.get_refusals(
            password, user_context, get_active_locale(), is_current
        ):
            raise self._build_error(refusals)

    def _build_error(self, refusals: list[Refusal]) -> ValidationError:
        if self.message:
            refusals = [refusals[0]._replace(message=str(self.message))]
        errors = []
        for code, text, params in refusals:  # Django formats a message with % when it has params
            errors.append(
                ValidationError(text.replace("%", "%%") if params else text, code, dict(params))
            )
        return errors[0] if len(errors) == 1 else ValidationError(errors)


@sensitive_variables()
def validate_form_password(
    password: str, form: Any, *, user: object = None, old_password_field: str | None = None
) -> None:
    """Run the site's validators on `password`, with the other fields passed explicitly.

    Args:
        password: The new password.
        form: A bound form, a top-level serializer, or a mapping of the submitted values.
        user: The password's owner. The default is the user of the form or serializer.
        old_password_field: The field of `form` that holds the old password.

    Raises:
        ValidationError: A validator refuses `password`.
        SettingError: `form` has no data, or has no field named `old_password_field`.
    """
    if isinstance(form, Mapping):
        form, data = None, form
    else:
        data = form.data if isinstance(form, BaseForm) else getattr(form, "initial_data", None)
        if not isinstance(data, Mapping):
            raise SettingError(
                "form must be a form, a top-level serializer or a mapping, got"
                f" {type(form).__name__} with no submitted data. In a nested serializer, or with"
                " many=True, pass the `attrs` of validate()."
            )
    site_validator, validators = get_site_validator(), get_default_password_validators()
    if user is None and form is not None:
        user = find_user(form, site_validator.get_user_fields(None, old_password_field))
    errors = []
    for validator in validators if site_validator in validators else [site_validator, *validators]:
        try:
            if isinstance(validator, StrengthValidator):
                validator._validate_submission(
                    validator.gate, password, form, data, user, old_password_field
                )
            else:
                validator.validate(password, user)  # type: ignore[arg-type]
        except ValidationError as error:
            errors.append(error)
    if errors:
        raise ValidationError(errors)


def user_inputs(user: object) -> list[str]:
    """Read the user inputs from a user's record, for the widget's `user-inputs` attribute.

    Args:
        user: An instance of the user model.

    Returns:
        The values that the site's validator compares a password with.
    """
    return get_site_validator().get_user_fields(user).read_record_inputs(user)


@cache
def get_site_validator() -> StrengthValidator:
    """Return the validator whose meter the endpoint and the widget share."""
    validators = get_default_password_validators()
    return next((v for v in validators if isinstance(v, StrengthValidator)), StrengthValidator())


@cache
def _get_site_old_password_field() -> str | None:
    name = get_site_validator()._get_setting("PWDIST_OLD_PASSWORD_FIELD", None)
    return UserFields(old_password_field=name).old_password_field


@receiver(setting_changed)
def _clear_site_validator(setting: str, **_: Any) -> None:
    if setting == "AUTH_PASSWORD_VALIDATORS" or setting.startswith("PWDIST_"):
        get_default_password_validators.cache_clear()  # type: ignore[attr-defined]
        get_site_validator.cache_clear()
        _get_site_old_password_field.cache_clear()


@cache
def _build_user_fields(
    names: tuple[str, ...],
    old_password_field: str | None,
    username_field: str | None,
    email_field: str,
) -> UserFields:
    model_fields = (
        username_field,
        email_field if email_field != "email" and DEFAULT_FIELDS in names else None,
    )
    return UserFields([*names, *filter(None, model_fields)], old_password_field)


def _require_field(form: Any, name: str) -> None:
    root = form if isinstance(form, BaseForm) else form.root
    if name not in form.fields and name not in getattr(root, "fields", ()):
        raise SettingError(f"old_password_field={name!r} is not a field of {type(form).__name__}.")


def _translate_site_words(setting: Any) -> Any:
    """Translate lazy words into every site language, not only that of the first request."""
    words = [setting] if isinstance(setting, Promise) else setting
    if not isinstance(words, list | tuple | set) or not any(isinstance(w, Promise) for w in words):
        return setting
    languages = dict(settings.LANGUAGES) if settings.is_overridden("LANGUAGES") else {}
    translated_words = []
    for language in [None, settings.LANGUAGE_CODE, *languages]:
        with translation.override(language):
            translated_words += [str(word) if isinstance(word, Promise) else word for word in words]
    return translated_words


def _replace_breach_files(options: Mapping[str, Any]) -> dict[str, Any]:
    """Replace each open `Breaches` by its path, which is what a migration stores."""
    result = dict(options)
    if isinstance(result.get("breaches"), Breaches):
        result["breaches"] = os.fspath(result["breaches"])
    if isinstance(result.get("policy"), Mapping):
        result["policy"] = _replace_breach_files(result["policy"])
    return result
