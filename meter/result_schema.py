"""The JSON schema of a result. mypy checks `to_dict()` against it, and OpenAPI is derived from it.

In each `Annotated`, a str is the field's description and a dict holds JSON Schema keywords.
"""

from typing import Annotated, Literal, NotRequired, TypedDict

RangeStatus = Literal["answered", "failed"]
_Offset = Annotated[int, "In code points of the password's NFC form.", {"minimum": 0}]


class Advice(TypedDict):
    code: Annotated[str, "A stable key."]
    message: Annotated[str, "The reason."]
    advice: Annotated[str, "The next step."]
    params: Annotated[dict[str, int], "The numbers behind the reason."]
    span: Annotated[list[_Offset] | None, "Start and end.", {"minItems": 2, "maxItems": 2}]


class Piece(TypedDict):
    start: _Offset
    end: _Offset
    kind: Annotated[str, "What this piece looks like to an attacker."]
    guesses_log10: Annotated[float, "What the piece costs."]


class StrengthResponse(TypedDict):
    guesses_log10: Annotated[float, "Log10 of the guesses an attacker needs.", {"minimum": 0}]
    score: Annotated[int, "Breaks at 1e3, 1e6, 1e8 and 1e10 guesses.", {"minimum": 0, "maximum": 4}]
    cracked_share: Annotated[
        float, "The share of accounts that fall first.", {"minimum": 0, "maximum": 1}
    ]
    extrapolated: Annotated[bool, "Whether cracked_share lies beyond the corpus."]
    acceptable: Annotated[bool, "Whether the policy accepts the password."]
    crack_seconds: Annotated[dict[str, float], "For each of the four usual attacks."]
    feedback: Annotated[list[Advice], "Never empty for a refused password."]
    spans: Annotated[list[Piece], "The pieces of the password, end to end."]
    range_api: NotRequired[Annotated[RangeStatus, "Only if it was asked."]]
