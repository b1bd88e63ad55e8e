"""Each framework's language applies to its validation errors, its endpoint and its widget."""

from typing import Annotated

import fastapi
import flask
import flask_babel
import flask_wtf
import pydantic
import pytest
import wtforms
from babel.messages import Catalog, mofile
from django import forms
from django.test import Client
from django.urls import include, path
from django.utils import translation
from fastapi.testclient import TestClient

from meter import Meter
from meter.adapters import fastapi as fastapi_adapter
from meter.adapters.django import StrengthValidator
from meter.adapters.django.markup import render_password_meter
from meter.adapters.flask import Pwdist
from meter.adapters.pydantic import Strong
from meter.adapters.wtforms import StrongPassword
from meter.feedback import MESSAGES
from pwdist.errors import SettingError

SHORT = "x9#Q"
SITE_MESSAGE = "Die Site will 8."
FRENCH_HEADERS = {"Accept-Language": "fr-CH, en;q=0.5"}


def get_too_short_message(locale):
    return Meter.default().check(SHORT, locale=locale).feedback[0].message


@pytest.fixture
def catalog_directory(tmp_path):
    """A directory with the site's German catalog, for Django and for Flask-Babel."""
    catalog = Catalog("de")
    catalog.add(MESSAGES["too_short"][0], "Die Site will {min_length}.")
    catalog.add("Weak", "Eigenes", context="password strength")
    (tmp_path / "de/LC_MESSAGES").mkdir(parents=True)
    for domain in "django", "messages":
        with (tmp_path / f"de/LC_MESSAGES/{domain}.mo").open("wb") as file:
            mofile.write_mo(file, catalog)
    return tmp_path


class DjangoForm(forms.Form):
    password = forms.CharField(validators=[StrengthValidator()])


def test_django_uses_the_active_language(configure_django, catalog_directory):
    urls = (path("", include("meter.adapters.django.urls")),)
    configure_django(ROOT_URLCONF=urls, LANGUAGE_CODE="de", LOCALE_PATHS=[catalog_directory])

    def fetch_endpoint_message(**extra_fields):
        response = Client().post(
            "/v1/strength", {"password": SHORT, **extra_fields}, "application/json"
        )
        return response.json()["feedback"][0]["message"]

    assert fetch_endpoint_message() == SITE_MESSAGE
    assert Client().get("/v1/texts").json()["scores"][:2] == ["Sehr schwach", "Eigenes"]
    assert "mindestens 8 Zeichen" in StrengthValidator().get_help_text()
    assert DjangoForm({"password": "x" * 2000}).errors["password"] == [
        "Dieses Passwort ist zu lang."
    ]
    for language, expected in (
        ("de", SITE_MESSAGE),
        ("fr", get_too_short_message("fr")),
        ("en", get_too_short_message("en")),
    ):
        assert fetch_endpoint_message(locale=language) == expected
        with translation.override(language):
            form = DjangoForm({"password": SHORT})
            assert form.errors["password"][0].startswith(expected)
            assert f'lang="{language}"' in render_password_meter(form["password"])
    assert fetch_endpoint_message(locale="not a language") == get_too_short_message("en")


class FlaskForm(flask_wtf.FlaskForm):
    password = wtforms.PasswordField(validators=[StrongPassword()])


def create_flask_app(**config):
    app = flask.Flask("host")
    app.config.update(WTF_CSRF_ENABLED=False, **config)
    return app, Pwdist(app)


def collect_flask_messages(app, pwdist):
    """Return the endpoint's, `refusals`' and a form's messages and the markup, for French."""
    response = app.test_client().post(
        "/pwdist/v1/strength", json={"password": SHORT}, headers=FRENCH_HEADERS
    )
    with app.test_request_context(method="POST", data={"password": SHORT}, headers=FRENCH_HEADERS):
        form = FlaskForm()
        form.validate()
        return (
            response.json["feedback"][0]["message"],
            pwdist.refusals(SHORT)[0].message,
            form.errors["password"][0],
            flask.render_template_string("{{ password_meter(form) }}", form=form),
        )


@pytest.mark.parametrize(("setting", "language"), [(None, "fr"), ("ja", "ja")])
def test_flask_uses_the_locale_setting_or_accept_language(setting, language):
    *texts, markup = collect_flask_messages(*create_flask_app(PWDIST_LOCALE=setting))
    assert all(text.startswith(get_too_short_message(language)) for text in texts)
    assert (f'lang="{language}"' in markup) == bool(setting)


def test_flask_babel_supplies_the_locale_and_the_site_catalog(catalog_directory):
    app, pwdist = create_flask_app(BABEL_TRANSLATION_DIRECTORIES=str(catalog_directory))
    flask_babel.Babel(app, locale_selector=lambda: flask.request.args.get("lang", "de_CH"))
    *texts, markup = collect_flask_messages(app, pwdist)
    assert all(text.startswith(SITE_MESSAGE) for text in texts)
    assert 'lang="de-CH"' in markup
    for requested, expected in (
        ("de", SITE_MESSAGE),
        ("pl", get_too_short_message("pl")),
        ("?", get_too_short_message("en")),
    ):
        request_body = {"password": SHORT, "locale": requested}
        response = app.test_client().post("/pwdist/v1/strength?lang=it", json=request_body)
        assert response.json["feedback"][0]["message"] == expected
    with app.app_context():
        assert pwdist.refusals(SHORT, locale="es")[0].message.startswith(
            get_too_short_message("es")
        )


def test_wtforms_uses_the_validator_or_form_locale():
    def get_error_message(meta, **options):
        class Form(wtforms.Form):
            password = wtforms.PasswordField(validators=[StrongPassword(**options)])

        form = Form(password=SHORT, meta=meta)
        form.validate()
        return form.errors["password"][0]

    assert get_error_message({}).startswith(get_too_short_message("en"))
    assert get_error_message({"locales": ["de_DE", "en"]}).startswith(get_too_short_message("de"))
    assert get_error_message({"locales": ["de_DE"]}, locale="fr").startswith(
        get_too_short_message("fr")
    )


def test_pydantic_uses_the_context_or_field_locale():
    class Model(pydantic.BaseModel):
        password: Annotated[str, Strong(locale="de")]

    for context, language in (None, "de"), ({"locale": "ja"}, "ja"):
        with pytest.raises(pydantic.ValidationError, match=get_too_short_message(language)):
            Model.model_validate({"password": SHORT}, context=context)


@pytest.mark.parametrize(("setting", "language"), [(None, "fr"), ("ja", "ja")])
def test_fastapi_uses_the_locale_argument_or_accept_language(setting, language):
    app = fastapi.FastAPI()
    pwdist = fastapi_adapter.Pwdist(app, locale=setting)

    class SignUp(pydantic.BaseModel):
        password: Annotated[str, Strong()]

    @app.post("/sign-up")
    def sign_up(form: SignUp): ...

    @app.post("/reset")
    def reset_password(form: dict):
        pwdist.require(form)

    client = TestClient(app, headers=FRENCH_HEADERS)
    for route in "/sign-up", "/reset", "/pwdist/v1/strength":
        assert get_too_short_message(language) in client.post(route, json={"password": SHORT}).text
    assert client.get("/pwdist/v1/texts").json()["lang"] == language
    assert client.get("/pwdist/v1/texts?locale=ar").json()["lang"] == "ar"


@pytest.mark.parametrize(
    "create_adapter",
    [
        lambda locale: create_flask_app(PWDIST_LOCALE=locale),
        lambda locale: fastapi_adapter.Pwdist(fastapi.FastAPI(), locale=locale),
        lambda locale: StrongPassword(locale=locale),
        lambda locale: Strong(locale=locale),
    ],
)
def test_invalid_locale_fails_at_start_up(create_adapter):
    with pytest.raises(SettingError, match="language tag"):
        create_adapter("German")
