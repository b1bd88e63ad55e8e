"""`{% load pwdist %}`, then `{% password_meter form.password1 %}` after the field."""

from typing import Any

from django import template
from django.utils.safestring import SafeString

from meter.adapters.django import markup

register = template.Library()


@register.simple_tag(name="password_meter", takes_context=True)
def render_password_meter(context: template.Context, *arguments: Any, **options: Any) -> SafeString:
    """Render the `password_meter` tag.

    Args:
        context: The template context. Its request supplies the default `nonce`.
        *arguments: Passed to `markup.render_password_meter`.
        **options: Passed to `markup.render_password_meter`.

    Returns:
        The widget's HTML.
    """
    options.setdefault("nonce", markup.get_csp_nonce(getattr(context, "request", None)))
    return markup.render_password_meter(*arguments, **options)
