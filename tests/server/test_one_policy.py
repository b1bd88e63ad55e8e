"""One policy file gives the same verdicts through every interface."""

import json
import subprocess
import sys
from typing import Annotated

import pytest
import wtforms
from fastapi import FastAPI
from fastapi.testclient import TestClient
from flask import Flask
from flask_security import Security, UserDatastore
from pydantic import SecretStr, TypeAdapter, ValidationError

from meter import Meter, Policy
from meter.adapters import fastapi as for_fastapi
from meter.adapters import flask as for_flask
from meter.adapters.flask_security import StrengthUtil
from meter.adapters.pydantic import Strong
from meter.adapters.wtforms import StrongPassword

STRONG = "wq8zk3vn#xhd6pe"
FILES = {
    "policy.toml": """\
preset = "high-value"
max_length = 64
blocklist_file = "lists/blocked.txt"
site_words_file = "lists/names.txt"
breaches_file = "lists/pwned.pwb"
refuse_context_words = true
""",
    "lists/blocked.txt": "Kd4#filed-éx9qw\n",
    "lists/names.txt": "Zorblax\n",
}
# The default policy accepts all of these, so each refusal tests one key of the policy file.
FIRST_CODES = {
    STRONG: None,
    STRONG[:11]: "too_short",
    STRONG * 5: "too_long",
    "kd4#FILED-éx9qw": "blocklisted",
    "Jv7#leakéd-qz2x": "breached",
    STRONG + "z0rblax": "site_word",
}
EXPECTED = list(FIRST_CODES.values())

# Django's settings are global, so it runs in a subprocess.
DJANGO_SCRIPT = """
import django, json, sys
from django.conf import settings
validator = {"NAME": "meter.adapters.django.StrengthValidator", "OPTIONS": {"policy": sys.argv[1]}}
settings.configure(
    ROOT_URLCONF="meter.adapters.django.urls", ALLOWED_HOSTS=["*"],
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
    AUTH_PASSWORD_VALIDATORS=[validator],
)
django.setup()
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.test import Client
def get_error_code(password):
    try:
        validate_password(password)
    except ValidationError as error:
        return error.error_list[0].code
def post_password(password):
    return Client().post("/v1/strength", {"password": password}, "application/json").json()
json.dump([(get_error_code(x), post_password(x)) for x in json.load(sys.stdin)], sys.stdout)
"""


@pytest.fixture
def policy(run_cli, tmp_path):
    (tmp_path / "lists").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")
    run_cli("breaches", "-", "-o", tmp_path / "lists/pwned.pwb", input="Jv7#leakéd-qz2x")
    return tmp_path / "policy.toml"


@pytest.fixture
def meter(policy):
    return Meter.default(policy=Policy.from_file(policy))


@pytest.fixture
def ratings(meter):
    return [meter.check(password).to_dict() for password in FIRST_CODES]


def get_first_code(refusals):
    return refusals[0].code if refusals else None


def post_passwords(client, path):
    return [client.post(path, json={"password": password}) for password in FIRST_CODES]


def test_python_api_applies_policy_file(meter):
    assert Meter.default().check_many(FIRST_CODES).acceptable.all()
    assert [get_first_code(meter.check(password).feedback) for password in FIRST_CODES] == EXPECTED
    assert meter.check_many(FIRST_CODES).acceptable.tolist() == [not code for code in EXPECTED]


def test_check_command_applies_policy_file(run_cli, policy, ratings):
    input_text = "\n".join(FIRST_CODES)
    lines = run_cli("check", "--policy", policy, "--json", input=input_text).stdout.splitlines()
    assert list(map(json.loads, lines)) == ratings
    lines = run_cli("check", "--policy", policy, input=input_text).stdout.splitlines()
    assert ["refused" in line for line in lines] == list(map(bool, EXPECTED))


def test_service_applies_policy_file(start_server, policy, ratings):
    server = start_server("serve", "--policy", policy, "--workers", "1")
    assert [
        response.json() for response in post_passwords(server.client, "/v1/strength")
    ] == ratings
    batch = server.client.post("/v1/strength/batch", json={"passwords": [*FIRST_CODES]})
    assert batch.json()["results"] == ratings


def test_audit_command_applies_policy_file(run_cli, policy):
    """The counts are distinct powers of two, so the refused share determines every verdict."""
    counts = {password: 50 * 2**index for index, password in enumerate(FIRST_CODES)}
    corpus = "".join(f"{count:7} {password}\n" for password, count in counts.items())
    result = run_cli("audit", "-", "--policy", policy, "--json", input=corpus)
    (audited,) = json.loads(result.stdout)["policies"]
    assert audited["refused_share"] == pytest.approx(1 - 50 / sum(counts.values()), abs=0.006)


def test_flask_and_wtforms_apply_policy_file(policy, ratings):
    app = Flask(__name__)
    app.config["PWDIST_POLICY"] = str(policy)
    extension = for_flask.Pwdist(app)
    assert [
        response.json for response in post_passwords(app.test_client(), "/pwdist/v1/strength")
    ] == ratings

    class Form(wtforms.Form):
        password = wtforms.PasswordField(validators=[StrongPassword()])

    with app.test_request_context():
        assert [
            get_first_code(extension.refusals(password)) for password in FIRST_CODES
        ] == EXPECTED
        assert [Form(password=x).validate() for x in FIRST_CODES] == [not x for x in EXPECTED]


def test_flask_security_applies_policy_file(policy, meter):
    app = Flask(__name__)
    app.config.update(SECRET_KEY="made up", SECURITY_PASSWORD_SALT="made up", PWDIST_POLICY=policy)
    for_flask.Pwdist(app)
    user_model = type("User", (), {"fs_uniquifier": None})
    Security(app, UserDatastore(user_model, None), password_util_cls=StrengthUtil)
    util = StrengthUtil(app)
    with app.test_request_context():
        for password, code in FIRST_CODES.items():
            messages, _ = util.validate(password, is_register=True)
            assert bool(messages) == bool(code)
            assert not code or messages[0].startswith(meter.check(password).feedback[0].message)


def test_fastapi_and_pydantic_apply_policy_file(meter, ratings):
    app = FastAPI()
    extension = for_fastapi.Pwdist(app, meter)

    @app.post("/")
    def register_user(form: dict):
        extension.require(form)

    def validate_password(password):
        try:
            TypeAdapter(Annotated[SecretStr, Strong(meter)]).validate_python(password)
        except ValidationError as error:
            return error.errors()[0]["ctx"]["codes"][0]

    client = TestClient(app)
    assert [
        response.json() for response in post_passwords(client, "/pwdist/v1/strength")
    ] == ratings
    errors = [response.json() for response in post_passwords(client, "/")]
    assert [error and error["detail"][0]["ctx"]["codes"][0] for error in errors] == EXPECTED
    assert list(map(validate_password, FIRST_CODES)) == EXPECTED


def test_django_applies_policy_file(policy, ratings):
    command, input_text = [sys.executable, "-c", DJANGO_SCRIPT, policy], json.dumps([*FIRST_CODES])
    results = json.loads(subprocess.check_output(command, input=input_text, text=True))
    assert results == list(map(list, zip(EXPECTED, ratings, strict=True)))


def test_breaches_setting_applies_to_service_and_flask(start_server, policy):
    pwned = str(policy.with_name("lists") / "pwned.pwb")
    app = Flask(__name__)
    app.config["PWDIST_BREACHES"] = pwned
    for_flask.Pwdist(app)
    server = start_server("serve", "--breaches", pwned, "--workers", "1")
    expected = [code != "breached" for code in EXPECTED]
    assert [
        x.json()["acceptable"] for x in post_passwords(server.client, "/v1/strength")
    ] == expected
    responses = post_passwords(app.test_client(), "/pwdist/v1/strength")
    assert [response.json["acceptable"] for response in responses] == expected
