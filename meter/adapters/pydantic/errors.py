"""Pydantic's validation errors, without the inputs that they would quote."""

from collections.abc import Sequence
from typing import Any

from meter.web.validator import Refusal
from pwdist.errors import require_extra

with require_extra("pydantic"):
    from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError

MASK = "**********"
FORM_TAG = "pwdist form"
"""The item that recording a form's JSON input adds to an error's `loc`."""


def build_refusal_error(refusals: Sequence[Refusal], loc: tuple[str, ...] = ()) -> ValidationError:
    """Build a `weak_password` error whose input is `MASK`.

    Args:
        refusals: The policy violations, which supply the message and `ctx["codes"]`.
        loc: The error's location, relative to the current field.

    Returns:
        The error, for the caller to raise.
    """
    message: Any = " ".join([refusal.message for refusal in refusals])
    codes = [refusal.code for refusal in refusals]
    error = PydanticCustomError("weak_password", message, {"codes": codes})
    details: InitErrorDetails = {"type": error, "loc": loc, "input": MASK}
    return ValidationError.from_exception_data("password", [details])


def mask_error(error: ValidationError) -> ValidationError:
    """Return `error` with `MASK` for each input, and no `FORM_TAG` in any location."""
    items: list[Any] = error.errors(include_url=False)
    if len(items) == 1 and items[0]["input"] is MASK and FORM_TAG not in items[0]["loc"]:
        return error
    for item in items:
        item["type"] = PydanticCustomError(item["type"], item["msg"], item.pop("ctx", None))
        item["loc"] = tuple([key for key in item["loc"] if key != FORM_TAG])
        item["input"] = MASK
    return ValidationError.from_exception_data(error.title, items)
