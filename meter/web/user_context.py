"""Selection of user inputs from forms and user records, shared by the widget and the validators.

The selection depends only on a field's name and value, since a server receives nothing else.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from meter import MAX_USER_INPUTS
from meter.web.meter_source import as_names
from pwdist.errors import SettingError

DEFAULT_FIELDS = "*"
"""In a list of field names, the wildcard for the fields that are selected by default."""

# Words in field names: English, German, French, Spanish, Portuguese, Italian and Dutch.
_PASSWORD = (
    r"(pass([\W_]*(word|phrase|code)|wd|wort)?|pwd?|psw|kennwort|mot[\W_]*de[\W_]*passe|mdp"
    r"|contrase[nñ]a|senha|wachtwoord)"
)
_OLD = (
    r"((?<![bcfghs])old|curr(ent)?|(?<![a-z])cur|prev(ious)?|existing|former|altes|aktuell(es)?"
    r"|bisheriges|ancien|actuel|anterior|antig(a|ua)|atual|vecchia|attuale|(?<![a-z])oude?|huidige?)"
)
_NEW = r"(new|neu(es)?|nouveau|nuev[ao]|nova|nuova|nieuwe?)"

# The widget uses these patterns too, so each must be equivalent in JavaScript. They are case-
# insensitive. A field's role is the first whose pattern matches its name.
ROLE_PATTERNS = {
    "old": (
        rf"({_OLD}[\W_]*{_PASSWORD}|{_PASSWORD}[\W_]*({_OLD}|actual)|wort[\W_]*alt"
        r"|pass(word)?old)\W*$"
    ),
    "new": (
        r"^(?!.*(confirm|repeat|verify|retype))(.*\W)?"
        rf"({_NEW}[\W_]*{_PASSWORD}|{_PASSWORD}[\W_]*{_NEW})(_?1)?\W*$"
    ),
    # The old password, if the form has a "new" field and no "old" field.
    "bare": rf"((^|\W){_PASSWORD}|[-\[](current|old))\W*$",
    # The old password, if no other field is.
    "short": r"^(current|curr|old)$",
    "secret": (
        r"pass(?!enger)|pwd|pw\d*\b|kennwort|contrase|senha|wachtwoord|secret|token|confirm|repeat"
        r"|again|cc-|card"
    ),
    "personal": (
        r"(name|mail|login|user|nick|phone|mobile|nome?|nombre|apellido|usuario|correo|courriel)s?"
        r"[\W_]*(id|address|number|first|middle|last|given|family|input|field|\d)?\W*$"
    ),
}
EMAIL_PATTERN = r"^[^\s@]{1,64}@[a-z0-9.-]{1,253}\.[a-z]{2,}$"  # for fields with no role

# Record attributes are an allowlist, not a pattern: their values are written to the page, and a
# pattern would also match a manager's email address or the answer to a security question.
_RECORD_FIELDS = (
    *("username", "email", "name", "full_name", "first_name", "last_name"),
    *("user_name", "email_address", "display_name", "given_name", "family_name", "phone_number"),
    *("userName", "emailAddress", "displayName", "fullName", "firstName", "lastName"),
    *("firstname", "lastname", "surname", "nickname", "login", "phone"),
)
_REQUIRED_FIELDS = "username", "email"
_MAX_NAME_LENGTH = 100
_MAX_OUTER_FIELDS = 256
_MAX_OUTER_STRINGS = 48  # below MAX_USER_INPUTS, to reserve entries for the nested form
_logger = logging.getLogger("pwdist")
_FLAGS = re.IGNORECASE | re.ASCII
_match_email = re.compile(EMAIL_PATTERN, _FLAGS).match


class UserContext(NamedTuple):
    """What is known about the user at one submit. The repr contains no value.

    Attributes:
        inputs: The user inputs, such as the name and the email address.
        old_password: The submitted old password, or None if the form has no such field.
    """

    inputs: list[str]
    old_password: str | None = None

    def __repr__(self) -> str:
        return f"<{len(self.inputs)} user inputs>"


class UserFields:
    """Selects the form fields and record attributes that a password is compared with.

    Args:
        names: The fields that count as user inputs. None, or "*" in the list, selects the defaults.
        old_password_field: The form field that holds the old password. For a form that lacks this
            field, and if it is None, the field is found by its name's role.

    Raises:
        SettingError: `names` is not a list of str, or `old_password_field` is not a str.
    """

    def __init__(
        self, names: Iterable[str] | None = None, old_password_field: str | None = None
    ) -> None:
        if not isinstance(old_password_field, str | None):
            raise SettingError(
                f"old_password_field must be a field name (str), got {old_password_field!r}."
            )
        self.names = (DEFAULT_FIELDS,) if names is None else as_names(names, "The user's fields")
        self.old_password_field = old_password_field or None
        self._includes_defaults = DEFAULT_FIELDS in self.names
        default_names = _RECORD_FIELDS if self._includes_defaults else ()
        extra_names = (name for name in self.names if name not in (DEFAULT_FIELDS, *default_names))
        self._record_fields = (*default_names, *extra_names)

    def collect_context(self, form: Mapping[str, Any], user: object = None) -> UserContext:
        """Collect the user inputs and the old password for one submit.

        Args:
            form: The submitted values, by field name.
            user: The record of the user whom the form is about: an object, a mapping or None.

        Returns:
            The distinct user inputs, truncated to the meter's limit, and the old password.
        """
        old_password, inputs = None, self.read_record_inputs(user)
        if form:
            roles = _get_roles(form)
            if (old_field := self._select_old_password_field(form, roles)) is not None:
                old_password = as_text(form[old_field])
                roles[old_field] = "old"
            inputs += self._read_form(form, roles)
        limit = MAX_USER_INPUTS - 1 if old_password else MAX_USER_INPUTS
        return UserContext([*filter(None, dict.fromkeys(inputs))][:limit], old_password)

    def find_old_password_field(self, form: Mapping[str, Any]) -> str | None:
        """Return the name of the old password's field in `form`, or None if it has none."""
        return self._select_old_password_field(form, _get_roles(form))

    def read_record_inputs(self, user: object) -> list[str]:
        """Return the user inputs in a user's record: an object, a mapping or None."""
        if user is None:
            return []
        names = self._record_fields
        try:
            if isinstance(user, Mapping):
                values = [value for name in names if (value := user.get(name))]
            else:
                values = [value for name in names if (value := getattr(user, name, None))]
        except Exception:  # a property may raise, for example on an unsaved user
            values = [value for name in names if (value := _read_attribute(user, name))]
        return [as_text(value) for value in values if not callable(value)]

    def _select_old_password_field(
        self, form: Mapping[str, Any], roles: dict[str, str]
    ) -> str | None:
        if self.old_password_field is not None and self.old_password_field in form:
            return self.old_password_field
        name_by_role = {role: name for name, role in roles.items()}
        name = name_by_role.get("old") or ("new" in name_by_role and name_by_role.get("bare"))
        if (
            not name
            and "short" in name_by_role
            and not isinstance(form[name_by_role["short"]], int)
        ):
            return name_by_role["short"]  # an int or a bool is a page number or a flag
        return name or None

    def _read_form(
        self, form: Mapping[str, Any], roles: dict[str, str], is_nested: bool = False
    ) -> list[str]:
        inputs = []
        for name, value in form.items():
            if name in self.names:
                inputs.append("" if roles.get(name) == "old" else as_text(value))
            elif isinstance(value, str) or hasattr(value, "get_secret_value"):
                role = roles.get(name, "") if self._includes_defaults else None
                if role == "personal" or (role == "" and _match_email(as_text(value))):
                    inputs.append(as_text(value))
            elif isinstance(value, dict) and not is_nested:
                inputs += self._read_form(value, _get_roles(value), is_nested=True)
        return inputs


def collect_outer_fields(outer_data: object) -> dict[str, str]:
    """Collect the string fields of the data that encloses a nested form.

    Args:
        outer_data: The enclosing mapping. Any other type has no fields.

    Returns:
        At most 48 values from the top two levels, by dotted name: `email`, `profile.name`.
    """
    # Bounded, since this runs once for each form of a list.
    fields = islice(_flatten_fields(outer_data), _MAX_OUTER_FIELDS)
    return dict(islice((item for item in fields if isinstance(item[1], str)), _MAX_OUTER_STRINGS))


def merge_outer_fields(form: dict[str, Any], outer: Mapping[str, str]) -> dict[str, Any]:
    """Merge the enclosing fields into a nested form.

    Args:
        form: The nested form's values, by field name.
        outer: The result of `collect_outer_fields`.

    Returns:
        A new dict. A name in `outer` that is also in `form` gets the prefix "outer.".
    """
    return {f"outer.{name}" if name in form else name: outer[name] for name in outer} | form


def as_text(value: Any) -> str:
    """Convert a form or record `value` to a str. Secrets are unwrapped; a falsy value gives ""."""
    if isinstance(value, str):
        return value
    if hasattr(value, "get_secret_value"):  # str() of a secret is masked
        value = value.get_secret_value()
    return str(value) if value else ""


def as_user_inputs(values: Iterable[object] | None) -> list[str]:
    """Convert `values` (an iterable, one str or None) to a list of str, omitting falsy items."""
    items = [values] if isinstance(values, str) else values or ()
    return [as_text(value) for value in items if value]


def _flatten_fields(fields: object, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items() if isinstance(fields, Mapping) else ():
        yield f"{prefix}{name}", value
        if not prefix:
            yield from _flatten_fields(value, f"{name}.")


def _read_attribute(user: object, name: str) -> object:
    try:
        return getattr(user, name, None)
    except Exception as error:
        # or one that the site configured
        if name in _REQUIRED_FIELDS or name not in _RECORD_FIELDS:
            raise
        _log_unreadable_attribute(name, type(error).__name__)
        return None


@cache
def _log_unreadable_attribute(name: str, error: str) -> None:
    _logger.warning("A user's %s raised %s, so the password was rated without it.", name, error)


def _get_roles(form: Mapping[str, Any]) -> dict[str, str]:
    # Field names are client input, so the length of a cache key is bounded too.
    return {
        name: _match_role(name)
        for name in form
        if isinstance(name, str) and len(name) <= _MAX_NAME_LENGTH
    }


@lru_cache(maxsize=1024)
def _match_role(name: str) -> str:
    return next(
        (role for role, pattern in ROLE_PATTERNS.items() if re.search(pattern, name, _FLAGS)), ""
    )
