"""The widget: its script, and the markup that puts it on a form."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from meter import MAX_USER_INPUTS
from meter.web import user_context
from meter.web.assets import HeaderLookup, ScriptAsset
from meter.web.responses import ALLOW_ANY_ORIGIN, HttpResponse, build_json_response
from meter.wording.renderer import Wording, Wordings
from meter.wording.texts import WIDGET
from pwdist.errors import SettingError

WIDGET_PATH = "widget.js"
TEXTS_PATH = "v1/texts"
SCORING_MODES = ("server", "local")

_SCORING_SETTING = "PWDIST_SCORING"

# The ES modules in static/, each after those that it imports. They share one scope in the
# script, so their top-level names must differ.
_MODULE_NAMES = (
    *("constants", "styles", "texts", "user_context", "views"),
    *("server_scorer", "local_scorer", "element"),
)
_REMOVED_SOURCE = re.compile(r"^\s*(?://|import ).*\n|^\s*export |^\s+", re.MULTILINE)
_SCRIPT_PREFIX = """/* pwdist's strength widget (MIT licence). */
(() => {
"use strict";
if (customElements.get("password-meter")) return;
"""
_SCRIPT_SUFFIX = "})();\n"


def get_script_response(get_header: HeaderLookup) -> HttpResponse:
    """Return the response for `widget.js`, which any origin may load and cache for an hour.

    Args:
        get_header: Supplies the request's headers.
    """
    return _build_script().build_response(get_header)


def get_texts_response(wording: Wording) -> HttpResponse:
    """Return the widget's UI strings in the language of `wording`, as JSON for any origin."""
    response = build_json_response(_collect_texts(wording))
    response.headers.append(ALLOW_ANY_ORIGIN)
    return response


def _collect_texts(wording: Wording) -> dict[str, object]:
    texts = {key: wording.text(key) for key in (*WIDGET, "old_password")}
    return {**texts, "scores": wording.render_parts("scores", {}), "lang": wording.language}


@cache
def _build_script() -> ScriptAsset:
    constants = {
        "roles": user_context.ROLE_PATTERNS,
        "emailPattern": user_context.EMAIL_PATTERN,
        "maxUserInputs": MAX_USER_INPUTS,
        "englishTexts": _collect_texts(Wordings({}).english),
    }
    directory = files(__package__) / "static"
    source = "".join((directory / f"{name}.js").read_text("utf-8") for name in _MODULE_NAMES)
    source = _REMOVED_SOURCE.sub("", source)
    source = source.replace("FROM_SERVER", json.dumps(constants, separators=(",", ":")))
    return ScriptAsset(f"{_SCRIPT_PREFIX}{source}{_SCRIPT_SUFFIX}".encode(), "public, max-age=3600")


def validate_scoring(value: object, name: str = "scoring") -> str | None:
    """Validate a value of the element's `scoring` attribute.

    Args:
        value: "local", "server", or None for the default.
        name: The name of the argument or setting, for the error message.

    Returns:
        `value`.

    Raises:
        SettingError: `value` is anything else.
    """
    if value is None or (isinstance(value, str) and value in SCORING_MODES):
        return value
    raise SettingError(f'{name} must be "local" or "server", got {value!r}.')


def read_scoring_setting(get_setting: Callable[[str, Any], Any]) -> str | None:
    """Return the value of `PWDIST_SCORING`, or None if it is unset or "".

    Args:
        get_setting: Called with a setting's name and default, and returns its value.

    Raises:
        SettingError: The value is invalid.
    """
    value = get_setting(_SCORING_SETTING, None)
    return validate_scoring(None if value == "" else value, _SCORING_SETTING)


def render_markup(
    input_id: str,
    script_url: str,
    field_names: Sequence[str],
    user_inputs: Sequence[str],
    nonce: object = None,
    old_password_field: str | None = None,
    **attributes: object,
) -> str:
    """Return the HTML of the element and its script, configured like the form's validator.

    Args:
        input_id: The `id` or `name` of the password input.
        script_url: The URL of `widget.js`.
        field_names: The fields to send as user inputs, as in `UserFields.names`.
        user_inputs: Values from the user's record.
        nonce: The script's Content Security Policy nonce, or None for no attribute.
        old_password_field: The old password's field, or None to find it by its name's role.
        **attributes: Other attributes of the element. False and None omit one.

    Raises:
        SettingError: The attribute `scoring` is invalid.
    """
    validate_scoring(attributes.get("scoring"))
    attributes = {
        "for": input_id,
        # An empty list becomes `input_id`, since `fields=""` would omit the old password, which a
        # validator uses.
        "fields": tuple(field_names) != (user_context.DEFAULT_FIELDS,)
        and (" ".join(field_names) or input_id),
        "user-inputs": bool(user_inputs) and json.dumps(user_inputs),
        "old-password-field": old_password_field,
        **attributes,
    }
    attribute_markup = " ".join(
        f'{name}="{"" if value is True else escape(str(value))}"'
        for name, value in attributes.items()
        if value is not False and value is not None
    )
    element = f"<password-meter {attribute_markup}></password-meter>"
    nonce_attribute = "" if nonce is None else f' nonce="{escape(str(nonce))}"'
    return f'{element}<script src="{escape(script_url)}"{nonce_attribute} defer></script>'
