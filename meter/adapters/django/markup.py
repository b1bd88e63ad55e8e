"""The widget on a Django form, configured with the validator's fields."""

import copy
from collections.abc import Callable
from functools import cache
from typing import Any

from django.forms import BoundField, Widget
from django.http import HttpRequest
from django.template import context_processors
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language

from meter.adapters.django.site import get_site_scoring
from meter.adapters.django.submission import find_user, is_unsaved
from meter.adapters.django.validator import StrengthValidator, get_site_validator
from meter.web import widget
from pwdist.errors import SettingError


class _MeterWidget(Widget):
    """A base class that renders the meter after the input of the next class in the MRO."""

    render_meter: Callable[[], str]
    is_meter_rendered = False

    def render(self, *arguments: Any, **options: Any) -> SafeString:
        html = super().render(*arguments, **options) + self.render_meter()
        self.is_meter_rendered = True
        return mark_safe(html)


def render_password_meter(
    field: BoundField, user: Any = None, old_password_field: str | None = None, **attributes: Any
) -> SafeString:
    """Return the widget's HTML, or "" if `field` has been rendered with one.

    Args:
        field: The field of the new password.
        user: The user whose attributes are user inputs. The default is the form's.
        old_password_field: The field of the old password. The default is the validator's.
        **attributes: The widget's attributes, and the `nonce` of its script. The default of
            `scoring` is `PWDIST_SCORING`.

    Raises:
        SettingError: `field` is not a form's field, or `scoring` is invalid or conflicts with the
            widget that the middleware adds to `field`.
    """
    if not isinstance(field, BoundField):
        raise SettingError(
            "password_meter requires a form's field, such as form.password1, "
            f"got {type(field).__name__}."
        )
    attributes["scoring"] = _resolve_scoring(field, attributes.get("scoring"))
    if getattr(field.field.widget, "is_meter_rendered", False):
        return SafeString()
    form = field.form
    field_validators = (
        item for item in field.field.validators if isinstance(item, StrengthValidator)
    )
    validator = next(field_validators, get_site_validator())
    if user is None:
        user = find_user(form, validator.get_user_fields(None, old_password_field))
    user_fields = validator.get_user_fields(user, old_password_field)
    names = [form.add_prefix(name) if name in form.fields else name for name in user_fields.names]
    if (
        old_field_name := user_fields.old_password_field
    ) is not None and old_field_name in form.fields:
        attributes["old_password_field"] = form.add_prefix(old_field_name)
    # An unsaved user holds only the last submitted values, which the widget reads from the form.
    record_inputs = [] if is_unsaved(user) else user_fields.read_record_inputs(user)
    script_url = reverse("pwdist:widget")
    attributes.setdefault("lang", get_language())
    target = field.id_for_label or field.html_name  # a form with auto_id=False has no ids
    return mark_safe(widget.render_markup(target, script_url, names, record_inputs, **attributes))


def add_password_meter(field: BoundField, render_meter: Callable[[BoundField], str]) -> None:
    """Append the widget to a field's input, whichever template renders it. Idempotent.

    Args:
        field: The bound field of the new password. Its widget is replaced.
        render_meter: Takes `field` and returns the HTML to append. Called during rendering.
    """
    if isinstance(field.field.widget, _MeterWidget):
        return
    meter_widget: Any = copy.copy(field.field.widget)
    meter_widget.__class__ = _build_widget_class(meter_widget.__class__)
    meter_widget.render_meter = lambda: render_meter(field)
    field.field.widget = meter_widget  # each form instance has its own copy of the field


def get_csp_nonce(request: HttpRequest | None) -> object:
    """Return the lazy nonce of `request`, or None if Django's CSP middleware is not in use."""
    csp = getattr(context_processors, "csp", None)  # Django 5.2 has none
    return None if request is None or csp is None else csp(request)["csp_nonce"]


def _resolve_scoring(field: BoundField, requested: object) -> str | None:
    site_scoring = get_site_scoring()
    scoring = widget.validate_scoring(requested) or site_scoring
    has_middleware_widget = isinstance(field.field.widget, _MeterWidget)
    if has_middleware_widget and scoring == "local" and site_scoring != "local":
        raise SettingError(
            f'scoring="local" has no effect on {field.name}: PasswordMeterMiddleware adds a widget '
            'that posts the password while it is typed. Set PWDIST_SCORING = "local".'
        )
    return scoring


@cache
def _build_widget_class(base: type[Widget]) -> type[Widget]:
    return type(base.__name__, (_MeterWidget, base), {})  # BoundField.widget_type reads the name
