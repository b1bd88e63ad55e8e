"""The schema of a request's body. Its annotations have the format of `meter.result_schema`."""

from types import NoneType
from typing import Annotated, Any, NotRequired, TypedDict, cast

from meter import MAX_PASSWORD_LENGTH, MAX_USER_INPUTS, InputError

_LENGTH_CONSTRAINT = {"maxLength": MAX_PASSWORD_LENGTH}
BoundedText = Annotated[str, _LENGTH_CONSTRAINT]

_INVALID_REQUEST_MESSAGE = (
    'Send {"password": "...", "user_inputs": ["..."], "old_password": "...", "locale": "de"}; '
    "only password is required."
)


class RequestContext(TypedDict):
    """The optional fields that single and batch requests share."""

    user_inputs: NotRequired[
        Annotated[
            list[BoundedText] | None,
            "What an attacker knows of this user, such as their name and email address.",
            {"maxItems": MAX_USER_INPUTS},
        ]
    ]
    old_password: NotRequired[
        Annotated[str | None, "It counts as one of the user inputs.", _LENGTH_CONSTRAINT]
    ]
    locale: NotRequired[
        Annotated[str | None, "The feedback's language. It outranks Accept-Language."]
    ]


class StrengthRequest(RequestContext):
    """The JSON body of `POST /v1/strength`."""

    password: Annotated[BoundedText, "All of it is rated."]


_FIELDS = frozenset(StrengthRequest.__annotations__)
_OPTIONAL_LIST, _OPTIONAL_TEXT = (list, NoneType), (str, NoneType)  # `|` is slow at each request


def parse_strength_request(document: Any) -> StrengthRequest:
    """Validate the keys and value types of a request body.

    Args:
        document: The parsed JSON.

    Returns:
        `document` itself.

    Raises:
        InputError: A key is unknown, `password` is missing, or a value has the wrong type.
    """
    # Unknown keys are rejected: ignoring a misspelt "user_inputs" would overrate the password.
    if (
        isinstance(document, dict)
        and _FIELDS.issuperset(document)
        and isinstance(document.get("password"), str)
        and isinstance(document.get("user_inputs"), _OPTIONAL_LIST)
        and isinstance(document.get("old_password"), _OPTIONAL_TEXT)
        and isinstance(document.get("locale"), _OPTIONAL_TEXT)
    ):
        return cast(StrengthRequest, document)
    raise InputError("invalid_request", _INVALID_REQUEST_MESSAGE)
