"""The replaced validators: error masking, and the search of schemas for password fields."""

import copy
import dataclasses
import json
import pickle
import subprocess
import sys
from collections.abc import Iterable
from typing import Annotated, Literal

import pytest
from pydantic import (
    BaseModel,
    Field,
    Json,
    RootModel,
    TypeAdapter,
    ValidationError,
    create_model,
    model_validator,
    validate_call,
)
from pydantic_core import SchemaValidator
from typing_extensions import TypedDict

from meter.adapters.pydantic import Strong, StrongPassword, schemas

STRONG = "vK8#qz2Lw!9xTd"
WEAK = "dragon12"


class SignUp(BaseModel):
    email: str
    password: StrongPassword


def test_model_errors_omit_the_password():
    class Confirmed(SignUp):
        again: str = Field(max_length=14)

        @model_validator(mode="after")
        def reject_mismatch(self):
            raise ValueError("They {differ}.")

    complete_form = {"email": "k", "password": STRONG, "again": STRONG}
    for form, kind, message in [
        ({"password": STRONG, "again": STRONG}, "missing", "Field required"),
        (complete_form | {"again": f"{STRONG}x"}, "string_too_long", "at most 14"),
        (complete_form, "value_error", "They {differ}."),
    ]:
        with pytest.raises(ValidationError, match=message) as exception_info:
            Confirmed(**form)
        assert [error["type"] for error in exception_info.value.errors()] == [kind]
        assert STRONG not in f"{exception_info.value} {exception_info.value.errors()}"


ACCOUNT = {"email": "k", "password": STRONG}
PlainText = Annotated[str, Strong()]


def create_order_model(account):
    return create_model("Order", plan=(str, ...), account=(account, ...))


class Tree(BaseModel):
    children: list[Tree]
    owner: SignUp | None = None


class Invited(BaseModel):
    kind: Literal["invited"]
    code: str


class Joined(SignUp):
    kind: Literal["joined"]


class Closed(BaseModel, extra="forbid"):
    account: SignUp


class AsDict(TypedDict):
    password: PlainText
    email: str


@dataclasses.dataclass
class AsDataclass:
    password: PlainText
    email: str


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (create_order_model(SignUp), {"account": ACCOUNT}),
        (
            create_order_model(create_order_model(list[SignUp])),
            {"account": {"plan": "a", "account": [ACCOUNT]}},
        ),
        (create_order_model(SignUp), {"plan": ACCOUNT, "account": ACCOUNT}),
        (create_order_model(Json[SignUp]), {"account": json.dumps(ACCOUNT)}),
        (Tree, {"children": [{"owner": ACCOUNT}]}),
        (Closed, {"acount": ACCOUNT}),
        (RootModel[list[SignUp]], ACCOUNT),
        (Annotated[list[SignUp], Field(max_length=1)], [ACCOUNT, ACCOUNT]),
        (dict[str, SignUp], [ACCOUNT]),
        (tuple[SignUp, int], [ACCOUNT]),
        (Invited | Joined, ACCOUNT),
        (Annotated[Invited | Joined, Field(discriminator="kind")], ACCOUNT),
        (PlainText | int, WEAK),
        (AsDict, {"password": STRONG}),
        (AsDataclass, {"password": STRONG}),
    ],
)
def test_errors_of_enclosing_types_are_masked(kind, data):
    adapter, document = TypeAdapter(kind), json.dumps(data)
    for validate, input_value in [
        (adapter.validate_python, data),
        (adapter.validate_json, document),
        (adapter.validate_json, document[:-1]),
    ]:
        with pytest.raises(ValidationError) as exception_info:
            validate(input_value)
        assert {error["input"] for error in exception_info.value.errors()} == {"**********"}
        assert STRONG not in f"{exception_info.value} {exception_info.value.json()}"
        assert exception_info.value.__context__ is None


def test_call_and_assignment_errors_are_masked():
    @validate_call
    def sign_up(password: StrongPassword, email: str): ...

    class Account(BaseModel, validate_assignment=True):
        password: Annotated[str, Field(max_length=14), Strong()]

    account = Account(password=STRONG)
    for trigger_error in (
        lambda: sign_up(password=STRONG),
        lambda: setattr(account, "password", STRONG * 2),
    ):
        with pytest.raises(ValidationError) as exception_info:
            trigger_error()
        assert STRONG not in f"{exception_info.value} {exception_info.value.errors()}"


def test_lazily_validated_item_errors_are_masked():
    accounts = TypeAdapter(Iterable[SignUp]).validate_python([{"password": STRONG}])
    with pytest.raises(ValidationError, match="missing") as exception_info:
        next(accounts)
    assert STRONG not in f"{exception_info.value} {exception_info.value.errors()}"


def test_masking_works_with_a_plugin_installed():
    script = f"""
from types import SimpleNamespace
from pydantic import ValidationError, create_model
from pydantic.plugin import _loader
_loader._plugins = dict(a=SimpleNamespace(new_schema_validator=lambda *_: (None, None, None)))
from meter.adapters.pydantic import StrongPassword
SignUp = create_model("SignUp", password=StrongPassword, old_password=str)
Order = create_model("Order", plan=str, account=SignUp)
try:
    Order(account=dict(password={STRONG!r}, old_password={STRONG!r}))
except ValidationError as error:
    print(*(item["type"] + item["input"] for item in error.errors()))
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert process.stdout == "missing********** weak_password**********\n", process.stderr


def test_pickled_validator_masks_errors():
    validator = pickle.loads(pickle.dumps(TypeAdapter(AsDict).validator))
    assert validator.validate_json(json.dumps(ACCOUNT))["email"] == "k"
    with pytest.raises(ValidationError) as exception_info:
        validator.validate_python({"password": STRONG})
    assert STRONG not in exception_info.value.json()


def test_bare_schema_validator_raises_runtime_error():
    with pytest.raises(RuntimeError, match="TypeAdapter"):
        SchemaValidator(SignUp.__pydantic_core_schema__).validate_python(ACCOUNT)


def test_rebuilt_model_is_searched_for_passwords_again():
    class Inner(BaseModel):
        default: str = ""

    Inner.model_fields["default"] = SignUp.model_fields["password"]
    Inner.model_rebuild(force=True)
    with pytest.raises(ValidationError) as exception_info:
        create_order_model(Inner)(account={"default": STRONG})
    assert STRONG not in f"{exception_info.value} {exception_info.value.errors()}"


def test_schema_search_skips_searched_models_and_defaults(monkeypatch):
    visited_nodes = []
    monkeypatch.setattr(schemas, "id", lambda x: visited_nodes.append(x) or id(x), raising=False)
    create_model("Outer", invited=(Invited, ...), sizes=(tuple, ((1, 2), (3, 4))))
    assert any("sizes" in node for node in visited_nodes)
    assert not any("code" in node or node == (1, 2) for node in visited_nodes)


def test_type_without_a_password_keeps_its_validator():
    assert type(Invited.__pydantic_validator__) is SchemaValidator
    with pytest.raises(ValidationError, match="input_value='seven'"):
        TypeAdapter(int).validate_python("seven")
    assert copy.copy(SignUp.__pydantic_validator__).validate_python(ACCOUNT).email == "k"
