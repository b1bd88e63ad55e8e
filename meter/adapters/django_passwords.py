"""Hooks on Django's user model that pass plaintext passwords to the login check and collector."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from pwdist.errors import require_extra

with require_extra("django"):
    from django.db import transaction
    from django.db.models.signals import post_save
    from django.views.decorators.debug import sensitive_variables

_NEW_PASSWORD_ATTRIBUTE = "_pwdist_new_password"  # from set_password() until save()


def watch_passwords(user_model: Any, callback: Callable[[Any, str], None]) -> None:
    """Wrap `check_password` and `acheck_password` to report each correct password.

    No signal carries a login's password, but every form, API and backend calls these methods.

    Args:
        user_model: The user model class, which is modified in place.
        callback: Called with the user and the plaintext password.
    """
    original_check, original_acheck = user_model.check_password, user_model.acheck_password

    @wraps(original_check)
    @sensitive_variables()
    def check_password(user: Any, raw_password: str, *arguments: Any, **options: Any) -> Any:
        if is_correct := original_check(user, raw_password, *arguments, **options):
            callback(user, raw_password)
        return is_correct

    @wraps(original_acheck)
    @sensitive_variables()
    async def acheck_password(user: Any, raw_password: str, *arguments: Any, **options: Any) -> Any:
        if is_correct := await original_acheck(user, raw_password, *arguments, **options):
            callback(user, raw_password)
        return is_correct

    user_model.check_password, user_model.acheck_password = check_password, acheck_password


def watch_new_users(user_model: Any, callback: Callable[[Any, str], None]) -> None:
    """Wrap `set_password` to report each new user's password when the transaction commits.

    Args:
        user_model: The user model class, which is modified in place.
        callback: Called with the user and the plaintext password.
    """
    original_set_password = user_model.set_password

    @wraps(original_set_password)
    @sensitive_variables()
    def set_password(user: Any, raw_password: str, *arguments: Any, **options: Any) -> Any:
        if user._state.adding:
            setattr(user, _NEW_PASSWORD_ATTRIBUTE, raw_password)
        return original_set_password(user, raw_password, *arguments, **options)

    @sensitive_variables()
    def handle_save(instance: Any, created: bool, using: str, **_: Any) -> None:
        password = vars(instance).pop(_NEW_PASSWORD_ATTRIBUTE, None)
        if created and password is not None:
            transaction.on_commit(lambda: callback(instance, password), using, robust=True)

    user_model.set_password = set_password
    post_save.connect(handle_save, weak=False)  # any sender, to include proxy models
