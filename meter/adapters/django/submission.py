"""Access to the submitted fields and the user of a form or a serializer."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.hashers import check_password, is_password_usable
from django.core.exceptions import ObjectDoesNotExist, SynchronousOnlyOperation
from django.db.models import Model
from django.forms import BaseForm

from meter.web.user_context import UserFields, collect_outer_fields, merge_outer_fields


def read_fields(form: Any, data: Mapping[str, Any]) -> dict[str, Any]:
    """Return the submitted values by field name, with None for a field that was omitted.

    Args:
        form: A form or a serializer.
        data: Its unvalidated data. Every key is included, since the widget cannot determine which
            of a page's forms owns a field.
    """
    submitted = dict(data.items())  # one value for each key of a QueryDict
    if isinstance(form, BaseForm) and form.prefix:
        # Last, so that this form's old password takes precedence over a sibling form's.
        own_fields = {name: submitted.get(form.add_prefix(name)) for name in form.fields}
        return {
            name: value for name, value in submitted.items() if name not in own_fields
        } | own_fields
    fields = dict.fromkeys(form.fields) | submitted
    if isinstance(form, BaseForm) or (root := getattr(form, "root", form)) is form:
        return fields
    return merge_outer_fields(fields, collect_outer_fields(getattr(root, "initial_data", None)))


def find_user(form: Any, user_fields: UserFields) -> Any:
    """Return the user whose password a form or a serializer sets, or None.

    Args:
        form: Its `instance` or `user` is the user. For a nested serializer, so is the root's.
        user_fields: Decides whether `form` has an old-password field. Only then is the
            request's user used, since an administrator may be setting another user's password.
    """
    is_form = isinstance(form, BaseForm)
    for owner in (form,) if is_form else (form, getattr(form, "root", None)):
        for name in "instance", "user":
            user = getattr(owner, name, None)
            if user is not None and isinstance(user, get_user_model()):
                return user
    if user_fields.find_old_password_field(dict.fromkeys(form.fields)) is None:
        return None
    context = vars(form) if is_form else form.context
    return getattr(context.get("request"), "user", None)


def is_unsaved(user: object) -> bool:
    """Return whether `user` has no database row. A UUID primary key is set before saving."""
    return user._state.adding if isinstance(user, Model) else getattr(user, "pk", True) is None


def is_current_password(user: Any, password: str) -> bool:
    """Compare a password with the hash in the database.

    Args:
        user: The user, or None.
        password: The plaintext password.

    Returns:
        Whether it matches. False if `user` is None, is unsaved or has no usable hash.
    """
    password_hash = getattr(user, "password", None)
    if not password_hash or not isinstance(password_hash, str) or is_unsaved(user):
        return False
    if password_hash != password and not _is_hash_match(password, password_hash):
        return False
    # The instance may hold the new password already, after set_password() or in a ModelForm.
    saved_hash = _read_saved_hash(user)
    return saved_hash == password_hash or _is_hash_match(password, saved_hash)


def _is_hash_match(password: str, password_hash: str) -> bool:
    # Not the user's own method, which may save the record. Django runs a dummy hash for an
    # empty or unusable `password_hash`.
    return (
        bool(password_hash)
        and is_password_usable(password_hash)
        and check_password(password, password_hash)
    )


def _read_saved_hash(user: Any) -> str:
    saved_user = copy.copy(user)
    if isinstance(saved_user, Model):
        # If the row can't be read, the instance's hash applies and the password is refused.
        with suppress(ObjectDoesNotExist, SynchronousOnlyOperation):
            saved_user.refresh_from_db(fields=["password"])
    return str(saved_user.password)
