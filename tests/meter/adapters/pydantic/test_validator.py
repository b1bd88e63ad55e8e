import dataclasses
import json
import traceback
from datetime import date
from decimal import Decimal
from types import SimpleNamespace
from typing import Annotated, Literal, NamedTuple

import pydantic
import pytest
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    Json,
    SecretStr,
    TypeAdapter,
    ValidationError,
    create_model,
)
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from meter import Meter, Policy
from meter.adapters.pydantic import Strong, StrongPassword

STRONG = "vK8#qz2Lw!9xTd"
WEAK = "dragon12"


class SignUp(BaseModel):
    email: str
    password: StrongPassword


@pytest.mark.parametrize("strict", [False, True])
def test_strong_password_validates_to_a_secret_str(strict):
    document = f'{{"email": "k@example.org", "password": "{STRONG}"}}'
    for form in (
        SignUp.model_validate({"email": "k@example.org", "password": STRONG}, strict=strict),
        SignUp.model_validate_json(document, strict=strict),
        SignUp(email="k@example.org", password=SecretStr(STRONG)),
    ):
        assert form.password.get_secret_value() == STRONG
        assert STRONG not in repr(form) + form.model_dump_json()


@pytest.mark.parametrize("password", [WEAK, WEAK * 200, WEAK.encode(), [WEAK], 12345678, None])
def test_field_error_omits_the_password(password):
    with pytest.raises(ValidationError) as exception_info:
        SignUp(email="k@example.org", password=password)
    error = exception_info.value
    error_text = (
        f"{error!r} {error.errors()} {error.json()} {traceback.format_exception_only(error)}"
    )
    assert WEAK not in error_text
    assert "12345678" not in error_text
    assert error.errors()[0]["loc"] == ("password",)


def test_error_has_the_feedback_codes_and_messages():
    with pytest.raises(ValidationError) as exception_info:
        SignUp.model_validate_json(f'{{"email": "k@example.org", "password": "{WEAK}"}}')
    (error,), feedback = exception_info.value.errors(), Meter.default().check(WEAK).feedback
    assert error["type"] == "weak_password"
    assert error["ctx"]["codes"] == [item.code for item in feedback]
    assert feedback[0].message in error["msg"]
    assert WEAK not in exception_info.value.json()


def test_strong_combines_with_constraints_on_a_plain_str():
    field = TypeAdapter(Annotated[str, Field(max_length=14), Strong()])
    assert field.validate_python(STRONG) == STRONG
    with pytest.raises(ValidationError, match="at most 14") as exception_info:
        field.validate_python(STRONG + "x")
    assert STRONG not in exception_info.value.json()


class PasswordFirst(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, from_attributes=True, populate_by_name=True)

    password: Annotated[SecretStr, Strong(user_fields=["*", "pet_kind"])]
    email_address: str = ""
    contact: str = ""
    pet_kind: str = ""


class Inherited(PasswordFirst):
    first_name: str = ""


@pytest.mark.parametrize(
    "name", ["emailAddress", "email_address", "contact", "petKind", "firstName"]
)
def test_other_fields_are_user_inputs_in_any_declaration_order(name):
    form = {"password": "XiomarqVelduzko"}
    Inherited.model_validate(form)
    form[name] = "xiomarq.velduzko@example.org"
    with pytest.raises(ValidationError, match="weak_password"):
        Inherited.model_validate(form)
    with pytest.raises(ValidationError, match="weak_password"):
        Inherited.model_validate_json(json.dumps(form))


def test_attributes_dataclass_fields_and_context_user_are_user_inputs():
    @pydantic.dataclasses.dataclass
    class Form:
        name: SecretStr
        password: StrongPassword

    name, password = "Xiomarq Velduzko", "XiomarqVelduzko"
    for validate in [
        lambda: Inherited.model_validate(SimpleNamespace(password=password, first_name=name)),
        lambda: Form(name, password),
        lambda: Inherited.model_validate({"password": password}, context={"user": {"name": name}}),
    ]:
        with pytest.raises(ValidationError, match="weak_password"):
            validate()


ACCOUNT = {"email": "k", "password": STRONG}
PlainText = Annotated[str, Strong()]


def create_order_model(account):
    return create_model("Order", plan=(str, ...), account=(account, ...))


class Invited(BaseModel):
    kind: Literal["invited"]
    code: str


class AsDict(TypedDict):
    password: PlainText
    email: str


@dataclasses.dataclass
class AsDataclass:
    password: PlainText
    email: str


@pytest.mark.parametrize(
    "outer", [{"email": "xiomarq.velduzko@example.org"}, {"profile": {"name": "Xiomarq Velduzko"}}]
)
@pytest.mark.parametrize("inner", [SignUp, AsDict, AsDataclass])
def test_outer_fields_of_a_nested_password_are_user_inputs(inner, outer):
    order = {"plan": "a", "account": {"email": "k", "password": "XiomarqVelduzko"}}
    create_order_model(inner).model_validate(order)
    with pytest.raises(ValidationError, match="weak_password"):
        create_order_model(inner).model_validate(order | outer)
    with pytest.raises(ValidationError, match="weak_password"):
        create_order_model(inner).model_validate_json(json.dumps(order | outer))


@pytest.mark.parametrize("kind", [AsDict, AsDataclass])
def test_later_typed_dict_and_dataclass_fields_are_user_inputs(kind):
    form = {"password": "XiomarqVelduzko", "email": "xiomarq.velduzko@example.org"}
    with pytest.raises(ValidationError, match="weak_password"):
        TypeAdapter(kind).validate_python(form)


def get_outcome(validate, document, strict):
    try:
        return repr(validate(document, strict=strict).value)
    except ValidationError as error:
        return [(item["type"], item["loc"], item["msg"]) for item in error.errors()]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (date, "1990-01-02"),
        (date, "soon"),
        (date | str, "1990-01-02"),
        (Decimal, "1.10"),
        (bytes, "abc"),
        (int, "7"),
        (tuple[date, ...], ["1990-01-02"]),
        (dict[str, date], {"born": "1990-01-02"}),
    ],
)
@pytest.mark.parametrize("alias", [None, "v", AliasChoices("w", "v")])
def test_other_fields_are_validated_as_in_a_model_without_strong(kind, text, alias):
    form = {"password": STRONG, "v" if alias else "value": text}

    def list_outcomes(password):
        value = (kind, Field(validation_alias=alias))
        model = create_model("Form", password=password, value=value)
        modes = [
            (model.model_validate, form),
            (model.model_validate_strings, form),
            (model.model_validate_json, json.dumps(form)),
        ]
        return [get_outcome(*mode, strict) for mode in modes for strict in (False, True)]

    assert list_outcomes(StrongPassword) == list_outcomes(SecretStr)


def test_json_field_is_strict_as_in_a_model_without_strong():
    dated_model = create_model("Dated", __base__=SignUp, born=date)
    document = json.dumps(ACCOUNT | {"born": "1990-01-02"})
    assert TypeAdapter(Json[dated_model]).validate_python(document, strict=True).born.year == 1990


type PasswordAlias = StrongPassword


class Aliased(BaseModel):
    password: PasswordAlias
    recovery: PasswordAlias | None = None
    old_password: str = Field(validation_alias=AliasChoices("a", AliasPath("b", 0)))


class Node(BaseModel):
    children: list[Node | Invited] = []
    password: StrongPassword
    old_password: str


class AsTuple(NamedTuple):
    password: PlainText
    old_password: str


@pytest.mark.parametrize(
    ("kind", "build_input"),
    [
        (Aliased, lambda old: {"password": STRONG, "a": old}),
        (Aliased, lambda old: {"password": STRONG, "b": [old]}),
        (AsTuple, lambda old: [STRONG, old]),
        (
            Node,
            lambda old: {
                "children": [{"password": STRONG, "old_password": "x"}],
                "password": STRONG,
                "old_password": old,
            },
        ),
        (
            Node,
            lambda old: {
                "children": [{"kind": "invited", "code": "c"}],
                "password": STRONG,
                "old_password": old,
            },
        ),
    ],
)
def test_each_nested_form_is_compared_with_its_own_later_fields(kind, build_input):
    adapter = TypeAdapter(list[list[kind]])
    for validate in adapter.validate_python, lambda x: adapter.validate_json(json.dumps(x)):
        validate([[build_input(WEAK)]])
        with pytest.raises(ValidationError, match="weak_password") as exception_info:
            validate([[build_input(WEAK), build_input(STRONG)]])
        assert [error["loc"][:2] for error in exception_info.value.errors()] == [(0, 1)]
        assert "pwdist" not in str(exception_info.value.errors()[0]["loc"])


def test_assignment_is_compared_with_the_instance_fields():
    class Account(SignUp, validate_assignment=True):
        pass

    account = Account(email="xiomarq.velduzko@example.org", password=STRONG)
    account.password = STRONG[::-1]
    with pytest.raises(ValidationError, match="weak_password"):
        account.password = "XiomarqVelduzko"
    assert account.password.get_secret_value() == STRONG[::-1]


@pytest.mark.parametrize("names", [["old"], "old"])
@pytest.mark.parametrize("kind", [str, SecretStr])
def test_secret_field_in_user_fields_is_a_user_input(kind, names):
    class Change(BaseModel):
        old: kind
        password: Annotated[SecretStr, Strong(user_fields=names)]

    Change(old=WEAK, password=STRONG)
    with pytest.raises(ValidationError, match="weak_password"):
        Change(old=STRONG, password=STRONG)


def test_optional_password_accepts_none():
    field = TypeAdapter(Annotated[SecretStr | None, Strong()])
    assert field.validate_python(None) is None
    with pytest.raises(ValidationError):
        field.validate_python("")


def test_custom_meter_and_report_only_work_outside_a_model():
    meter = Meter.default(policy=Policy(min_length=20))
    with pytest.raises(ValidationError, match="20"):
        TypeAdapter(Annotated[SecretStr, Strong(meter)]).validate_python(STRONG)
    report_only_field = Strong(meter, report_only=True)
    TypeAdapter(Annotated[SecretStr, report_only_field]).validate_python(STRONG)
    assert report_only_field.gate.tally.refused == 1
