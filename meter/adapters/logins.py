"""Shared parts of the redirect from a weak-password login to the password change form."""

from typing import Any

CHANGE_URL_SETTING = "PWDIST_CHANGE_URL"
# Its value identifies the user's current password, so a password change cancels the redirect.
REDIRECT_SESSION_KEY = "pwdist_change_advised"


def is_page_view(request: Any) -> bool:
    """Return whether `request`, a Django or Flask request, is a GET that accepts HTML."""
    return request.method == "GET" and "text/html" in request.headers.get("Accept", "text/html")
