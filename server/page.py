"""The registration page. It enforces the policy on submit, and stores nothing."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any
from urllib.parse import urlencode

from meter.adapters.flask.extension import get_current_handler, read_body
from meter.web.handler import MAX_BODY_BYTES, HttpRequest
from meter.web.validator import DEFAULT_USER_FIELDS
from meter.web.widget import SCORING_MODES
from meter.wording.texts import KINDS
from pwdist.errors import require_extra

with require_extra("full"):
    from flask import abort, render_template, request

PageResponse = tuple[str, int, dict[str, str]]

_SCRIPT_TEXT_KEYS = (
    *("page_show", "page_hide", "page_share_about", "page_share_over"),
    *("page_instant", "page_centuries", *KINDS),
)


def build_csp_header(scoring: str = "server") -> tuple[str, str]:
    """Return the Content-Security-Policy header, which allows WebAssembly if `scoring` needs it."""
    script_sources = "'self' 'wasm-unsafe-eval'" if scoring == "local" else "'self'"
    return (
        "Content-Security-Policy",
        f"default-src 'none'; script-src {script_sources}; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    )


def serve_registration() -> PageResponse:
    """Render the form, and on a POST validate its password.

    Returns:
        The HTML, the status (200, 413, 422 or 429) and the additional headers.

    Raises:
        NotFound: The query parameter `scoring` is invalid.
    """
    if _get_scoring() not in SCORING_MODES:
        abort(404)
    if request.method != "POST":
        return _render_page(200, {})
    http_request = HttpRequest.from_environ(request.environ, read_body)
    if http_request.body is None or len(http_request.body) > MAX_BODY_BYTES:
        return _render_page(413, {}, notice="body_too_large")
    parse_form = request.make_form_data_parser().parse
    _, form, _ = parse_form(
        BytesIO(http_request.body),
        request.mimetype,
        len(http_request.body),
        request.mimetype_params,
    )
    # A verdict discloses as much as a rating, so it consumes the same quota.
    handler = get_current_handler()
    if seconds := handler.consume_quota(http_request):
        html, status, headers = _render_page(429, form, notice="rate_limited", seconds=seconds)
        return html, status, headers | {"Retry-After": str(seconds)}
    refusals = handler.validator.get_refusals(
        form.get("password", ""), DEFAULT_USER_FIELDS.collect_context(form), _get_locale()
    )
    return _render_page(422 if refusals else 200, form, refusals=refusals)


def _get_locale() -> str:
    return request.args.get("lang") or request.headers.get("Accept-Language", "")


def _get_scoring() -> str:
    return request.args.get("scoring", "server")


def _build_page_url(language: str, scoring: str) -> str:
    """Return the page's relative URL. It keeps the request's `lang`, and omits the defaults."""
    parameters = {"lang": language} if "lang" in request.args else {}
    if scoring != "server":
        parameters["scoring"] = scoring
    return f"./?{urlencode(parameters)}" if parameters else "./"


def _render_page(status: int, form: Mapping[str, str], **outcome: Any) -> PageResponse:
    meter = get_current_handler().validator.meter
    wording = meter.wording(_get_locale())
    html = render_template(
        "register.html",
        wording=wording,
        render_text=wording.text,
        script_texts={key: wording.text(key) for key in _SCRIPT_TEXT_KEYS},
        scoring=_get_scoring(),
        page_urls={mode: _build_page_url(wording.language, mode) for mode in SCORING_MODES},
        min_length=meter.policy.min_length,
        name=form.get("name", ""),
        email=form.get("email", ""),
        **outcome,
    )
    return html, status, dict([build_csp_header(_get_scoring())])
