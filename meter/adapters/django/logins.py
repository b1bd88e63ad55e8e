"""The opt-in login check: add `LoginCheckMiddleware`, and connect to `weak_password`."""

import copy
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import HASH_SESSION_KEY, get_user_model, user_logged_in
from django.dispatch import Signal
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, resolve_url
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from meter.adapters.django.checks import verify_setup
from meter.adapters.django.locales import get_active_locale
from meter.adapters.django.validator import get_site_validator
from meter.adapters.django_passwords import watch_passwords
from meter.adapters.logins import CHANGE_URL_SETTING, REDIRECT_SESSION_KEY, is_page_view

weak_password = Signal()
"""Sent with `request`, `user` and `codes`, once for each login whose password fails the policy."""

# Holds the feedback codes by session auth hash, from the first factor until the login.
_PENDING_SESSION_KEY = "pwdist_pending_login"


class _WeakPassword(NamedTuple):
    user: Any
    auth_hash: str  # identifies the user and the stored hash, so a password change invalidates it
    codes: list[str]


@dataclass
class _RequestState:
    request: HttpRequest
    weak_passwords: list[_WeakPassword] = field(default_factory=list)
    logged_in_user: Any = None
    session: Any = None  # at the password check: allauth's headless API replaces it


_request_state: ContextVar[_RequestState | None] = ContextVar("pwdist_logins", default=None)


class LoginCheckMiddleware(MiddlewareMixin):
    """Sends `weak_password`, and redirects the user's next page view to `PWDIST_CHANGE_URL`.

    Args:
        get_response: The next handler in Django's middleware chain.

    Raises:
        PwdistError: A setting is invalid.
        ImproperlyConfigured: A validator would be ignored.
        NoReverseMatch: `PWDIST_CHANGE_URL` is neither a URL nor a URL name.
    """

    def __init__(self, get_response: Any) -> None:
        super().__init__(get_response)
        verify_setup()  # invalid settings fail at start-up, not during a login
        change_url = getattr(settings, CHANGE_URL_SETTING, None)
        if change_url:
            resolve_url(change_url)
        self._change_url = None if get_site_validator().gate.report_only else change_url
        _connect_receivers(get_user_model())

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        """Redirect the first page view after a login with a weak password.

        Args:
            request: The current request, with its session.

        Returns:
            A redirect to `PWDIST_CHANGE_URL`, or None to continue to the view.
        """
        _request_state.set(_RequestState(request))
        if not (self._change_url and is_page_view(request) and _is_redirect_due(request)):
            return None
        del request.session[REDIRECT_SESSION_KEY]
        wording = get_site_validator().gate.meter.wording(get_active_locale())
        messages.warning(request, wording.text("change_advised"), fail_silently=True)
        response = redirect(self._change_url)
        add_never_cache_headers(response)
        return response

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Send `weak_password` if this request completed a login with a weak password.

        Args:
            request: The current request.
            response: The view's response, which identifies a token login.

        Returns:
            `response`, unmodified.
        """
        state = _request_state.get()
        _request_state.set(None)
        if state is None or not state.weak_passwords:
            return response
        if state.logged_in_user is not None:
            self._complete_login(request, state.logged_in_user, state.weak_passwords)
        elif _is_login_attempt(request, (entry := state.weak_passwords[-1]).user):
            if state.session is not None and state.session.modified:  # a second factor may follow
                state.session[_PENDING_SESSION_KEY] = {entry.auth_hash: entry.codes}
                if state.session is not getattr(request, "session", None):
                    state.session.save()  # SessionMiddleware saves only the request's
            elif _is_token_response(response, entry.user):
                _send_weak_password(request, entry.user, entry.codes)
        return response

    def _complete_login(
        self, request: HttpRequest, user: Any, weak_passwords: list[_WeakPassword]
    ) -> None:
        auth_hash = user.get_session_auth_hash()
        if codes := {entry.auth_hash: entry.codes for entry in weak_passwords}.get(auth_hash):
            _send_weak_password(request, user, codes)
            if self._change_url and request.session.get(HASH_SESSION_KEY) == auth_hash:
                request.session[REDIRECT_SESSION_KEY] = auth_hash


def _send_weak_password(request: HttpRequest, user: Any, codes: list[str]) -> None:
    weak_password.send_robust(user.__class__, request=request, user=user, codes=codes)


def _is_redirect_due(request: HttpRequest) -> bool:
    session = request.session
    if not session.accessed:
        # Reading the request's own session would add `Vary: Cookie`, or delete an expired cookie.
        session = copy.copy(session)
    auth_hash = session.get(REDIRECT_SESSION_KEY)
    is_due = auth_hash is not None and auth_hash == session.get(HASH_SESSION_KEY)
    if session is not request.session and session.session_key and not session.modified:
        session.accessed = False
        request.session = session  # so that the view doesn't load it again
    return is_due


def _is_login_attempt(request: HttpRequest, user: Any) -> bool:
    """Exclude HTTP Basic authentication, and a check of a user who is logged in already."""
    if request.headers.get("Authorization", "").lower().startswith("basic "):
        return False
    return bool(getattr(getattr(request, "user", None), "pk", None) != user.pk)


def _is_token_response(response: HttpResponse, user: Any) -> bool:
    """Detect the login of a token or JWT view, which doesn't send `user_logged_in`."""
    is_authenticated = hasattr(user, "backend") and user.is_active  # authenticate() sets `backend`
    is_json = "json" in response.get("Content-Type", "")
    return is_authenticated and is_json and 200 <= response.status_code < 300


@cache
def _connect_receivers(user_model: Any) -> None:
    watch_passwords(user_model, _record_password)
    user_logged_in.connect(_record_login)


def _record_password(user: Any, password: str) -> None:
    if (state := _request_state.get()) is not None:
        validator = get_site_validator()
        if refusals := validator.gate.check_login(password, user, validator.get_user_fields(user)):
            codes = [refusal.code for refusal in refusals]
            state.session = getattr(state.request, "session", None)
            state.weak_passwords.append(_WeakPassword(user, user.get_session_auth_hash(), codes))


def _record_login(request: Any, user: Any, **_: Any) -> None:
    if (state := _request_state.get()) is not None:
        state.logged_in_user = user
        pending = getattr(request, "session", {}).pop(_PENDING_SESSION_KEY, {})
        state.weak_passwords += [_WeakPassword(user, *item) for item in pending.items()]
