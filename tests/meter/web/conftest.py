import flask
import httpx
import pytest
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.test import override_settings
from django.urls import include, path
from fastapi import FastAPI
from fastapi.testclient import TestClient

from meter import Meter
from meter.adapters.fastapi import strength_router
from meter.adapters.flask import Pwdist
from meter.web.access import Access


def create_wsgi_client(app):
    return httpx.Client(transport=httpx.WSGITransport(app), base_url="http://testserver")


@pytest.fixture(params=["flask", "django", "django-asgi", "fastapi"])
def make_client(request, django_project):
    """Return a factory that mounts the endpoint, with the site word "zorblat", in a framework."""

    def make_client(**access):
        settings = {f"PWDIST_{name.upper()}": value for name, value in access.items()}
        if request.param == "flask":
            app = flask.Flask("host")
            app.config.update(PWDIST_SITE_WORDS=["zorblat"], **settings)
            Pwdist(app)
            return create_wsgi_client(app)
        if request.param == "fastapi":
            app = FastAPI()
            meter = Meter.default(site_words=["zorblat"])
            app.include_router(strength_router(meter, access=Access(**access)))
            return TestClient(app)
        validator = {
            "NAME": "meter.adapters.django.StrengthValidator",
            "OPTIONS": {"site_words": ["zorblat"]},
        }
        overridden = override_settings(
            ALLOWED_HOSTS=["testserver"],
            AUTH_PASSWORD_VALIDATORS=[validator],
            MIDDLEWARE=[
                "django.contrib.sessions.middleware.SessionMiddleware",
                "django.middleware.csrf.CsrfViewMiddleware",
                "django.contrib.auth.middleware.AuthenticationMiddleware",
                "django.contrib.auth.middleware.LoginRequiredMiddleware",
            ],
            ROOT_URLCONF=(path("pwdist/", include("meter.adapters.django.urls")),),
            SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
            **settings,
        )
        overridden.enable()
        request.addfinalizer(overridden.disable)
        if request.param == "django-asgi":
            return TestClient(get_asgi_application())
        return create_wsgi_client(get_wsgi_application())

    return make_client
