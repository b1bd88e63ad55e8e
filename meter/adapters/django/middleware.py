"""Middleware that adds the widget to the password forms of Django, its admin and allauth."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from django.forms import BaseForm, BoundField
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import reverse
from django.utils.cache import patch_cache_control
from django.utils.deprecation import MiddlewareMixin

from meter.adapters.django.checks import verify_setup
from meter.adapters.django.markup import add_password_meter, get_csp_nonce, render_password_meter

_NEW_PASSWORD_FIELDS = ("password1", "new_password1")


class PasswordMeterMiddleware(MiddlewareMixin):
    """Adds the widget to the `form` in a view's template context.

    Args:
        get_response: The next handler in Django's middleware chain.

    Raises:
        PwdistError: A setting is invalid.
        ImproperlyConfigured: A validator would be ignored.
        NoReverseMatch: The root URLconf does not include `meter.adapters.django.urls`.
    """

    def __init__(self, get_response: Any) -> None:
        super().__init__(get_response)
        verify_setup()
        reverse("pwdist:widget")

    def process_template_response(
        self, request: HttpRequest, response: SimpleTemplateResponse
    ) -> SimpleTemplateResponse:
        """Add the widget to each new-password field in the template context.

        Args:
            request: The current request, which supplies the CSP nonce.
            response: The view's response, before rendering.

        Returns:
            `response`.
        """
        # A response from a cache is rendered, and has no `context_data` attribute.
        context = getattr(response, "context_data", None)
        if isinstance(context, Mapping):
            form = getattr(context.get("adminform"), "form", context.get("form"))
            if isinstance(form, BaseForm):
                for name in form.fields.keys() & _NEW_PASSWORD_FIELDS:
                    add_password_meter(form[name], partial(_render_meter, request, response))
        return response


def _render_meter(request: HttpRequest, response: HttpResponse, field: BoundField) -> str:
    nonce = get_csp_nonce(request)
    html = render_password_meter(field, nonce=nonce)
    if nonce is not None or " user-inputs=" in html:
        patch_cache_control(response, private=True)  # nonces and user inputs are private
    return html
