from typing import Annotated

import pytest
from fastapi import Body, Depends, FastAPI, Form, Query, Response
from fastapi.exceptions import RequestValidationError
from fastapi.testclient import TestClient
from pydantic import BaseModel, Field, SecretStr

from meter import Meter
from meter.adapters.fastapi import Pwdist, errors_without_inputs
from meter.adapters.pydantic import Strong, StrongPassword
from pwdist.errors import SettingError

STRONG = "vK8#qz2Lw!9xTd"
WEAK = "dragon12"


class SignUp(BaseModel):
    email: str
    password: StrongPassword


class Plan(BaseModel):
    plan: str


class Order(Plan):
    account: SignUp


class Reset(BaseModel):
    password: SecretStr


def create_app(**options):
    app = FastAPI(**options)

    @app.post("/register")
    def register_user(form: SignUp):
        return {"email": form.email}

    @app.post("/plan")
    def select_plan(form: Plan):
        return {}

    return app


def test_model_errors_omit_the_password_without_pwdist():
    client = TestClient(create_app())
    assert client.post("/register", json={"email": "k", "password": STRONG}).status_code == 200
    for body in {"email": "k", "password": WEAK}, {"password": STRONG}, [STRONG]:
        response = client.post("/register", json=body)
        assert response.status_code == 422
        assert STRONG not in response.text
        assert WEAK not in response.text
    schema = client.get("/openapi.json").json()["components"]["schemas"]["SignUp"]
    assert schema["properties"]["password"]["format"] == "password"


@pytest.mark.parametrize("annotation", [Order, list[Order], Plan | Order, dict[str, SignUp]])
def test_errors_of_bodies_that_contain_a_password_model_are_masked(annotation):
    app = FastAPI()

    @app.post("/")
    def create_order(body: annotation): ...

    client = TestClient(app)
    account = {"email": "k", "password": STRONG}
    for request in [
        {"json": {"account": account, "other": [account]}},
        {"json": [{"account": account}]},
        {"data": account},
    ]:
        response = client.post("/", **request)
        assert response.status_code == 422
        assert {error["input"] for error in response.json()["detail"]} == {"**********"}


@pytest.mark.parametrize("handlers", [{}, {RequestValidationError: errors_without_inputs}])
def test_errors_of_every_body_omit_inputs_with_pwdist(handlers):
    app = create_app(exception_handlers=handlers)
    Pwdist(app)
    response = TestClient(app).post("/plan", json={"password": STRONG})
    assert response.json()["detail"][0]["loc"] == ["body", "plan"]
    assert STRONG not in response.text


def test_other_route_parameters_are_user_inputs():
    app = FastAPI()

    @app.post("/")
    def sign_up(password: Annotated[StrongPassword, Body()], name: Annotated[str, Body()]): ...

    for name, status in ("Kim", 200), ("Xiomarq Velduzko", 422):
        response = TestClient(app).post("/", json={"password": "XiomarqVelduzko", "name": name})
        assert response.status_code == status


def test_field_inherits_the_application_meter_and_report_only():
    strict, other = Meter.default(policy="nist"), Meter.default(policy={"min_length": 16})
    for field, options, status in [
        (Strong(), {}, 422),
        (Strong(Meter.default()), {}, 200),
        (Strong(report_only=True), {}, 200),
        (Strong(strict), {"report_only": True}, 200),
        (Strong(other), {"report_only": True}, 422),
    ]:
        app = FastAPI()
        Pwdist(app, strict, **options)

        @app.post("/")
        def sign_up(password: Annotated[SecretStr, field, Body()]): ...

        assert TestClient(app).post("/", json=STRONG).status_code == status


def test_custom_exception_handler_is_preserved():
    app = create_app(
        exception_handlers={RequestValidationError: lambda *_: Response(status_code=400)}
    )
    Pwdist(app)
    assert TestClient(app).post("/register", json={}).status_code == 400


def test_require_returns_the_same_response_as_a_strong_field():
    app = create_app()
    pwdist = Pwdist(app)

    @app.post("/reset")
    def reset_password(form: Reset):
        pwdist.require(form)

    client = TestClient(app)
    expected = client.post("/register", json={"email": "k", "password": WEAK}).json()
    assert client.post("/reset", json={"password": WEAK}).json() == expected
    assert client.post("/reset", json={"password": STRONG}).status_code == 200
    assert pwdist.check_login(WEAK)


def test_require_reads_the_fields_of_a_nested_model():
    class Profile(BaseModel):
        name: str

    class Join(Reset):
        profile: Profile

    pwdist = Pwdist(FastAPI())
    pwdist.require(Join(password="XiomarqVelduzko", profile={"name": "Kim"}))
    with pytest.raises(RequestValidationError):
        pwdist.require(Join(password="XiomarqVelduzko", profile={"name": "Xiomarq Velduzko"}))


def test_require_rejects_an_unknown_old_password_field():
    with pytest.raises(SettingError, match="Reset has no field named 'pin'"):
        Pwdist(FastAPI()).require(Reset(password=STRONG), old_password_field="pin")


def test_default_marker_keeps_its_options_and_is_not_modified():
    app, marker = FastAPI(), Form(None, alias="pw", max_length=14)

    @app.post("/strong")
    def validate_password(password: StrongPassword = marker):
        return password is None

    @app.post("/plain")
    def skip_validation(password: str = marker): ...

    client = TestClient(app)
    assert client.post("/strong").json() is True
    assert client.post("/plain", data={"pw": WEAK}).status_code == 200
    for password, status in (STRONG, 200), (WEAK, 422), (f"{STRONG}x", 422):
        assert client.post("/strong", data={"pw": password}).status_code == status


type PasswordAlias = StrongPassword


@pytest.mark.parametrize("annotation", [StrongPassword, StrongPassword | None, PasswordAlias])
def test_unvalidated_dependency_result_fails_at_start_up(annotation):
    def read_plain_password(password: Annotated[str, Form()]): ...

    def read_strong_password(password: Annotated[StrongPassword, Form()]):
        return password

    app = FastAPI()
    with pytest.raises(SettingError, match="'password' would be accepted unchecked"):

        @app.post("/")
        def skip_validation(password: Annotated[annotation, Depends(read_plain_password)]): ...

    @app.post("/")
    def validate_password(password: Annotated[annotation, Depends(read_strong_password)]): ...

    assert TestClient(app).post("/", data={"password": STRONG}).status_code == 200
    assert TestClient(app).post("/", data={"password": WEAK}).status_code == 422


class Login(BaseModel):
    email: str
    password: str


class Unlock(BaseModel):
    email: str
    key: SecretStr


def read_second_model(account: Annotated[SignUp, Form()], plan: Annotated[Plan, Form()]): ...
def read_in_dependency(plan: Plan, password: Annotated[StrongPassword, Body()]): ...
def read_dependency(_: Annotated[None, Depends(read_in_dependency)]): ...
def read_login(form: Login): ...
def read_secret(form: Unlock): ...
def read_parameter(old_password: Annotated[str, Form(), Field(max_length=4)]): ...
def read_confirmation(
    password: Annotated[StrongPassword, Form()], again: Annotated[int, Form()]
): ...


@pytest.mark.parametrize(
    ("route", "encoding"),
    [
        (read_second_model, "data"),
        (read_dependency, "json"),
        (read_login, "json"),
        (read_login, "data"),
        (read_secret, "json"),
        (read_parameter, "data"),
        (read_confirmation, "data"),
    ],
)
def test_password_routes_mask_inputs_without_pwdist(route, encoding):
    app = FastAPI()
    app.post("/")(route)
    body = dict.fromkeys(["password", "old_password", "again", "key"], STRONG)
    if encoding == "json":
        body["plan"] = {"password": STRONG}
    response = TestClient(app).post("/", **{encoding: body})
    assert response.status_code == 422
    assert {error["input"] for error in response.json()["detail"]} == {"**********"}


def test_route_without_a_password_keeps_its_inputs_without_pwdist():
    app = FastAPI()

    @app.get("/")
    def search_flights(passengers: Annotated[int, Query()], passport: str = ""): ...

    assert TestClient(app).get("/?passengers=two").json()["detail"][0]["input"] == "two"


def test_mounted_application_masks_inputs():
    app, outer, inner = FastAPI(), FastAPI(), create_app()
    Pwdist(app)
    outer.mount("/v1", inner)
    app.mount("/api", outer)
    response = TestClient(app).post("/api/v1/plan", json={"password": STRONG})
    assert response.status_code == 422
    assert STRONG not in response.text


@pytest.mark.parametrize("is_model", [False, True])
def test_password_alias_is_not_mistaken_for_the_old_password(is_model):
    class Renamed(BaseModel):
        password: StrongPassword = Field(alias="newPassword")

    def read_model(form: Annotated[Renamed, Form()]): ...
    def read_parameter(password: Annotated[StrongPassword, Form(alias="newPassword")]): ...

    app = FastAPI()
    app.post("/")(read_model if is_model else read_parameter)
    assert TestClient(app).post("/", data={"newPassword": STRONG}).status_code == 200


def test_path_parameter_is_a_user_input_for_a_model():
    app = FastAPI()

    @app.post("/{username}")
    def sign_up(username: str, form: SignUp): ...

    for username, status in ("kim", 200), ("xiomarq.velduzko", 422):
        form = {"email": "k", "password": "XiomarqVelduzko"}
        assert TestClient(app).post(f"/{username}", json=form).status_code == status
