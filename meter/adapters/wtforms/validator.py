"""The WTForms validator. It uses the Flask extension's settings, but does not require Flask."""

import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from meter import Meter
from meter.adapters.wtforms.wtforms_compat import get_outermost_form
from meter.web.user_context import UserFields, collect_outer_fields, merge_outer_fields
from meter.web.validator import PasswordValidator
from meter.wording.languages import parse_language_tags, validate_locale_setting
from meter.wording.renderer import HostLocale, Locale
from pwdist.errors import SettingError, require_extra

with require_extra("wtforms"):
    from wtforms import Field, FieldList, ValidationError
    from wtforms.form import BaseForm

_FLASK_ADAPTER = "meter.adapters.flask.extension"


class StrongPassword:
    """Refuses a weak password, taking the form's other fields and its user into account.

    Args:
        meter: The meter. Default: the Flask extension's, or else the default one.
        user_fields: The fields that count as user inputs. Default: the conventional names.
        old_password_field: The field that holds the old password. Default: Flask's
            `PWDIST_OLD_PASSWORD_FIELD`, or else a field with a conventional name.
        other_fields: Takes the form, and returns submitted values from outside it, by name.
        message: Replaces the meter's feedback messages.
        report_only: Log each verdict, and refuse nothing.
        locale: The language of refusals. Default: the first of the form's `Meta.locales`, or else
            the Flask site's.

    Raises:
        SettingError: An argument is invalid. On validation: no field is named `old_password_field`.
    """

    def __init__(
        self,
        meter: Meter | None = None,
        *,
        user_fields: Iterable[str] | None = None,
        old_password_field: str | None = None,
        other_fields: Callable[[BaseForm], Mapping[str, Any]] | None = None,
        message: str | None = None,
        report_only: bool = False,
        locale: str | None = None,
    ) -> None:
        if other_fields is not None and not callable(other_fields):
            raise SettingError(
                "other_fields must be a callable that takes the form and returns a mapping, "
                f"got {type(other_fields).__name__}."
            )
        self._validator = PasswordValidator(meter, report_only=report_only)
        self.user_fields = UserFields(user_fields, old_password_field)
        self.other_fields = other_fields
        self.message = message
        self.locale = validate_locale_setting(locale)

    @property
    def gate(self) -> PasswordValidator:
        """The effective validator: the Flask application's, unless `meter` differs."""
        extension = sys.modules.get(_FLASK_ADAPTER)
        return self._validator.inherit_from_site(
            extension.get_app_validator() if extension else None
        )

    def __call__(self, form: BaseForm, field: Field) -> None:
        """Validate a password field.

        Args:
            form: The form, whose other fields supply the user inputs and the old password.
            field: The field of the new password.

        Raises:
            ValidationError: The policy refuses the password.
        """
        user_fields = self._get_user_fields()
        fields = self._read_fields(form)
        user = _get_user(form, fields, user_fields)
        user_context = user_fields.collect_context(fields, user)
        is_current = None if user is None else partial(_is_current_password, user)
        locale = self.get_language(form) or _get_flask_locale()
        if form.meta.get_translations(form) is not None:
            locale = _attach_gettext(locale, field)
        if refusals := self.gate.get_refusals(field.data or "", user_context, locale, is_current):
            raise ValidationError(self.message or " ".join([item.message for item in refusals]))

    def get_language(self, form: BaseForm) -> str | None:
        """Return the language tag that the validator or `form` sets, or None."""
        locales = form.meta.locales
        return self.locale or (
            next(iter(parse_language_tags(",".join(locales))), None) if locales else None
        )

    def get_widget_options(self, form: BaseForm) -> tuple[list[str], list[str], str | None]:
        """Return the widget's `fields`, `user-inputs` and `old-password-field` for `form`."""
        user_fields = self._get_user_fields()
        names = [_get_html_name(form, name) for name in user_fields.names]
        user = _get_user(form, self._read_fields(form), user_fields)
        old_name = user_fields.old_password_field
        return (
            names,
            user_fields.read_record_inputs(user),
            old_name and _get_html_name(form, old_name),
        )

    def _get_user_fields(self) -> UserFields:
        user_fields = self.user_fields
        if extension := sys.modules.get(_FLASK_ADAPTER):
            user_fields = extension.get_user_fields(
                user_fields.old_password_field, user_fields.names
            )
        return user_fields

    def _read_fields(self, form: BaseForm) -> dict[str, Any]:
        fields = {field.short_name: field.data for field in form}
        outermost_form = get_outermost_form(form)
        if outermost_form is not form:
            outer_fields = {
                field.short_name: field.data
                for field in outermost_form
                if not isinstance(field, FieldList)
            }
            fields = merge_outer_fields(fields, collect_outer_fields(outer_fields))
        if self.other_fields:
            fields |= self.other_fields(form).items()
        old_name = self.user_fields.old_password_field
        if old_name is not None:
            # By attribute name, which differs from `short_name` for a field with `name=`.
            owner = form if old_name in form else outermost_form
            if old_name in owner:
                fields[old_name] = owner[old_name].data
            elif old_name not in fields and not self.other_fields:
                raise SettingError(
                    f"old_password_field: {type(form).__name__} has no field named {old_name!r}."
                )
        return fields


def _get_html_name(form: BaseForm, name: str) -> str:
    owner = form if name in form else get_outermost_form(form)
    return owner[name].name if name in owner else name


def _get_flask_locale() -> Locale:
    flask = sys.modules.get("flask")
    if not (flask and flask.has_app_context()):
        return None
    from meter.adapters.flask.locales import get_request_locale  # a site may have no Flask

    return get_request_locale()


def _attach_gettext(locale: Locale, field: Field) -> HostLocale:
    """Chain the site's catalog with the field's, which under Flask-WTF has only WTForms' texts."""
    if isinstance(locale, HostLocale):
        return HostLocale(locale.locale, lambda text: field.gettext(locale.gettext(text)))
    return HostLocale(locale or "", field.gettext)


def _is_current_password(user: Any, password: str) -> bool:
    try:
        return bool(user.check_password(password))
    except AttributeError, TypeError, ValueError:  # no such method, or no password yet
        return False


def _get_user(form: BaseForm, fields: Mapping[str, Any], user_fields: UserFields) -> object:
    """Return `form.user`, or Flask-Login's user if the form has an old-password field."""
    user = None if "user" in form else getattr(form, "user", None)
    extension = sys.modules.get(_FLASK_ADAPTER)
    if user is None and extension and user_fields.find_old_password_field(fields) is not None:
        return extension.get_signed_in_user()
    return user
