"""Each documented way to declare a form refuses the old password, an edit of it and the email.

Flask-Security's forms are in test_flask_security.py, and fastapi-users' in test_fastapi_users.py.
"""
# ruff: noqa: B008

import dataclasses
import json
from functools import partial
from typing import Annotated, TypedDict

import flask
import pydantic
import pytest
import wtforms
from fastapi import APIRouter, Body, Depends, FastAPI, Form
from fastapi.testclient import TestClient
from flask_wtf import FlaskForm
from pydantic import BaseModel, SecretStr, TypeAdapter, ValidationError, create_model
from werkzeug.datastructures import MultiDict

from meter.adapters import fastapi as fastapi_adapter
from meter.adapters import flask as flask_adapter
from meter.adapters import wtforms as wtforms_adapter
from meter.adapters.pydantic import Strong, StrongPassword

OLD = "vK8#qz2Lw!9xTd"
EMAIL = "xiomarq.velduzko@example.org"
EXPECTED_VERDICTS = {OLD: False, f"{OLD}1": False, EMAIL: False, "Jv7#rmpw-qz2x": True}

type PasswordAlias = StrongPassword
PinPassword = Annotated[SecretStr, Strong(old_password_field="pin")]
FormText = Annotated[str, Form()]
BodyText = Annotated[str, Body()]


def assert_verdicts(is_accepted, old_name="old_password"):
    """Submit each password through `is_accepted`, with the old one in the field `old_name`."""
    forms = {text: {"password": text, old_name: OLD, "email": EMAIL} for text in EXPECTED_VERDICTS}
    assert {text: is_accepted(form) for text, form in forms.items()} == EXPECTED_VERDICTS
    # Only the other fields make them weak.
    unrelated = {old_name: "x", "email": "k@example.org"}
    assert all(is_accepted(form | unrelated) for form in forms.values())


# The password comes first, so that Pydantic itself passes its validator no other field.
class Change(BaseModel):
    password: StrongPassword
    old_password: SecretStr
    email: str


@dataclasses.dataclass
class ChangeDataclass:
    password: StrongPassword
    old_password: str
    email: str


class ChangeDict(TypedDict):
    password: StrongPassword
    old_password: str
    email: str


class PasswordOnly(BaseModel):
    password: StrongPassword


class Account(BaseModel):
    old_password: str
    email: str


@pydantic.validate_call
def change_password(password: StrongPassword, old_password: str, email: str): ...


PYDANTIC_CALLS = {
    "constructor": lambda form: Change(**form),
    "model_validate": Change.model_validate,
    "model_validate_json": lambda form: Change.model_validate_json(json.dumps(form)),
    "model_validate_strings": Change.model_validate_strings,
    "attributes": lambda form: Change.model_validate(type("Row", (), form)(), from_attributes=True),
    "dataclass": TypeAdapter(ChangeDataclass).validate_python,
    "TypedDict": TypeAdapter(ChangeDict).validate_python,
    "list": lambda form: TypeAdapter(list[ChangeDataclass]).validate_json(json.dumps([form])),
    "union": TypeAdapter(Change | int).validate_python,
    "outer model": lambda form: create_model("Outer", __base__=Account, inner=PasswordOnly)(
        inner={"password": form["password"]}, old_password=form["old_password"], email=form["email"]
    ),
    "keyword arguments": lambda form: change_password(**form),
    "positional arguments": lambda form: change_password(*form.values()),
    "context": lambda form: PasswordOnly.model_validate(
        {"password": form["password"]}, context={"other_fields": form}
    ),
}


def is_valid(validate, form):
    try:
        validate(form)
    except ValidationError as error:
        assert "weak_password" in [item["type"] for item in error.errors()]
        return False
    return True


@pytest.mark.parametrize("name", PYDANTIC_CALLS)
def test_pydantic_compares_the_password_with_other_fields(name):
    assert_verdicts(partial(is_valid, PYDANTIC_CALLS[name]))


def test_pydantic_reads_the_configured_old_password_field():
    model = create_model("Change", password=PinPassword, pin=str, email=str)
    assert_verdicts(partial(is_valid, model.model_validate), "pin")


def read_json_model(form: Change): ...
def read_json_dataclass(form: ChangeDataclass): ...
def read_json_typed_dict(form: ChangeDict): ...
def read_json_annotated(
    password: Annotated[StrongPassword, Body()], old_password: BodyText, email: BodyText
): ...
def read_json_default(
    old_password: BodyText, email: BodyText, password: StrongPassword = Body()
): ...
def read_form_model(form: Annotated[Change, Form()]): ...
def read_form_default_model(form: Change = Form()): ...
def read_form_two_models(new: Annotated[PasswordOnly, Form()], old: Annotated[Account, Form()]): ...
def read_form_annotated(
    password: Annotated[StrongPassword, Form()], old_password: FormText, email: FormText
): ...
def read_form_default(
    old_password: FormText, email: FormText, password: StrongPassword = Form()
): ...
def read_form_type_alias(
    old_password: FormText, email: FormText, password: PasswordAlias = Form()
): ...
def read_form_optional(
    old_password: FormText, email: FormText, password: StrongPassword | None = Form(None)
): ...
def read_form_str(
    old_password: FormText, email: FormText, password: Annotated[str, Strong()] = Form()
): ...
def read_password(password: StrongPassword = Form()): ...
def read_form_dependency(old_password: FormText, email: FormText, _=Depends(read_password)): ...
def read_form_in_dependency(_=Depends(read_form_annotated)): ...


def post_to_fastapi(app, encoding, form):
    response = TestClient(app).post("/", **{encoding: form})
    assert OLD not in response.text
    assert response.status_code == 200 or response.json()["detail"][0]["type"] == "weak_password"
    return response.status_code == 200


@pytest.mark.parametrize("has_pwdist", [False, True])
@pytest.mark.parametrize(
    "route",
    [
        read_json_model,
        read_json_dataclass,
        read_json_typed_dict,
        read_json_annotated,
        read_json_default,
        read_form_model,
        read_form_default_model,
        read_form_two_models,
        read_form_annotated,
        read_form_default,
        read_form_type_alias,
        read_form_optional,
        read_form_str,
        read_form_dependency,
        read_form_in_dependency,
    ],
)
def test_fastapi_compares_the_password_with_other_fields(route, has_pwdist):
    app = FastAPI()
    if has_pwdist:  # this case also covers an included router
        fastapi_adapter.Pwdist(app)
        router = APIRouter()
        router.post("/")(route)
        app.include_router(router)
    else:
        app.post("/")(route)
    encoding = "json" if route.__name__.startswith("read_json") else "data"
    assert_verdicts(partial(post_to_fastapi, app, encoding))


@pytest.mark.parametrize("named_in", ["Pwdist", "Strong", "alias", "require", "arequire"])
def test_fastapi_reads_the_configured_old_password_field(named_in):
    app = FastAPI()
    pwdist = fastapi_adapter.Pwdist(app, old_password_field="pin" if named_in == "Pwdist" else None)

    def change_password_with_setting(
        password: Annotated[StrongPassword, Form()], pin: FormText
    ): ...
    def change_password_with_strong(pin: FormText, password: PinPassword = Form()): ...
    def change_password_with_alias(
        old_password: str = Form(alias="pin"), password: StrongPassword = Form()
    ): ...
    def change_password_with_require(password: FormText, pin: FormText, email: FormText):
        fields = {"email": email, "pin": pin, "password": password}
        pwdist.require(fields, "password", old_password_field="pin")

    async def change_password_with_arequire(password: FormText, pin: FormText, email: FormText):
        fields = {"email": email, "pin": pin, "password": password}
        await pwdist.arequire(fields, old_password_field="pin")

    routes = {
        "Pwdist": change_password_with_setting,
        "Strong": change_password_with_strong,
        "alias": change_password_with_alias,
        "require": change_password_with_require,
        "arequire": change_password_with_arequire,
    }
    app.post("/")(routes[named_in])
    assert_verdicts(partial(post_to_fastapi, app, "data"), "pin")


def define_form(base=wtforms.Form, old_name="old_password", **options):
    password = wtforms.PasswordField(validators=[wtforms_adapter.StrongPassword(**options)])
    others = {old_name: wtforms.PasswordField(), "email": wtforms.EmailField()} if old_name else {}
    return type("Change", (base,), {"password": password, **others})


def add_prefix(prefix, form):
    return MultiDict({f"{prefix}{name}": value for name, value in form.items()})


def validate_nested(form):
    class Outer(wtforms.Form):
        inner = wtforms.FormField(define_form(old_name=None))
        old_password = wtforms.PasswordField()
        email = wtforms.EmailField()

    return Outer(MultiDict(form | {"inner-password": form["password"]})).validate()


def validate_listed(form):
    class Outer(wtforms.Form):
        rows = wtforms.FieldList(wtforms.FormField(define_form()))

    return Outer(add_prefix("rows-0-", form)).validate()


def validate_with_other_fields(form):
    form_class = define_form(old_name=None, other_fields=lambda _: MultiDict(form))
    return form_class(password=form["password"]).validate()


WTFORMS_CALLS = {
    "Form": lambda form: define_form()(MultiDict(form)).validate(),
    "prefix": lambda form: define_form()(add_prefix("a-", form), prefix="a").validate(),
    "FormField": validate_nested,
    "FieldList": validate_listed,
    "other_fields": validate_with_other_fields,
}


@pytest.mark.parametrize("name", WTFORMS_CALLS)
def test_wtforms_compares_the_password_with_other_fields(name):
    assert_verdicts(WTFORMS_CALLS[name])


@pytest.mark.parametrize("encoding", ["data", "json"])
@pytest.mark.parametrize("uses_wtforms", [False, True])
@pytest.mark.parametrize(
    ("old_name", "config", "options"),
    [
        ("old_password", {}, {}),
        ("current", {}, {}),
        ("curr_password", {}, {}),
        ("altes_passwort", {}, {}),
        ("pin", {"PWDIST_OLD_PASSWORD_FIELD": "pin"}, {}),
        ("pin", {"PWDIST_OLD_PASSWORD_FIELD": "email"}, {"old_password_field": "pin"}),
    ],
)
def test_flask_compares_the_password_with_other_fields(
    old_name, config, options, uses_wtforms, encoding
):
    app = flask.Flask("host")
    app.config.update(WTF_CSRF_ENABLED=False, **config)
    pwdist = flask_adapter.Pwdist(app)

    @app.post("/")
    def change_password():
        if uses_wtforms:
            return {"accepted": define_form(FlaskForm, old_name, **options)().validate()}
        form = flask.request.get_json(silent=True) or flask.request.form
        return {"accepted": not pwdist.refusals(form["password"], form, **options)}

    def is_accepted(form):
        return app.test_client().post("/", **{encoding: form}).json["accepted"]

    assert_verdicts(is_accepted, old_name)
