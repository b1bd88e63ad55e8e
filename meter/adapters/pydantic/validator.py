"""The policy as a Pydantic type. No error of a type that contains it quotes the password."""

from collections.abc import Iterable
from contextvars import ContextVar
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated, Any, NamedTuple

from meter import Meter
from meter.adapters.pydantic.errors import build_refusal_error
from meter.adapters.pydantic.inputs import read_submitted_fields
from meter.adapters.pydantic.schemas import PasswordMetadata
from meter.web.user_context import UserFields, as_text
from meter.web.validator import PasswordValidator
from meter.wording.languages import validate_locale_setting
from pwdist.errors import require_extra

with require_extra("pydantic"):
    from pydantic import SecretStr
    from pydantic_core import core_schema

# Each installs its hooks on import. FastAPI's must precede any route, and it may be imported later.
import_module("meter.adapters.pydantic.pydantic_compat")
if find_spec("fastapi"):
    import_module("meter.adapters.pydantic.fastapi_compat")


class RequestSettings(NamedTuple):
    """The settings that a FastAPI application's `Pwdist` publishes for one request.

    Attributes:
        validator: The application's validator.
        locale: The configured language, or the request's `Accept-Language`.
        old_password_field: The application's default field of the old password.
    """

    validator: PasswordValidator | None = None
    locale: str | None = None
    old_password_field: str | None = None


request_settings = ContextVar("pwdist_request_settings", default=RequestSettings())  # noqa: B039


class Strong(PasswordMetadata):
    """Metadata for a password field: `Annotated[SecretStr, Strong(meter)]`.

    The password is compared with the input's other fields. The validation's `context` may add
    "other_fields" (a mapping), "user" (the user's record) and "locale".

    Args:
        meter: The meter. Default: that of the application's `Pwdist`, or else the default one.
        user_fields: The fields that count as user inputs. Default: the conventional names.
        old_password_field: The field that holds the old password. Default: that of the
            application's `Pwdist`, or else a field with a conventional name.
        report_only: Log each verdict, and refuse nothing.
        locale: The language of refusals. Default: that of the FastAPI request.

    Raises:
        SettingError: An argument has the wrong type or an unknown value.
    """

    def __init__(
        self,
        meter: Meter | None = None,
        *,
        user_fields: Iterable[str] | None = None,
        old_password_field: str | None = None,
        report_only: bool = False,
        locale: str | None = None,
    ) -> None:
        self.gate = PasswordValidator(meter, report_only=report_only)
        self.user_fields = UserFields(user_fields, old_password_field)
        self.locale = validate_locale_setting(locale)

    def _validate_password(self, password: Any, info: core_schema.ValidationInfo) -> Any:
        if password is None:  # the field's own type allows it
            return None
        context = info.context if isinstance(info.context, dict) else {}
        fields = read_submitted_fields(info)
        if "other_fields" in context:
            fields.update(context["other_fields"].items())
        site_validator, request_locale, site_old_password_field = request_settings.get()
        user_fields = self.user_fields
        if site_old_password_field and not user_fields.old_password_field:
            user_fields = UserFields(user_fields.names, site_old_password_field)
        user_context = user_fields.collect_context(fields, context.get("user"))
        locale = context.get("locale") or self.locale or request_locale
        if refusals := self.gate.inherit_from_site(site_validator).get_refusals(
            as_text(password), user_context, locale
        ):
            raise build_refusal_error(refusals)
        return password


StrongPassword = Annotated[SecretStr, Strong()]
