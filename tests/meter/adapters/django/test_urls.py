import subprocess
import sys

from django.db import connections
from django.test import Client
from django.urls import include, path

STRONG, WEAK = "vK8#qz2Lw!9xTd", "dragon12"


def build_urls():
    return (path("pwdist/", include("meter.adapters.django.urls")),)


def test_endpoint_opens_no_transaction_and_leaves_the_body_readable(configure_django, monkeypatch):
    configure_django(ROOT_URLCONF=build_urls())
    for connection in connections.all():
        monkeypatch.setattr(connection, "get_autocommit", None)  # the first step of a transaction
    response = Client().post("/pwdist/v1/strength", {"password": WEAK}, "application/json")
    assert response.json()["acceptable"] is False
    assert WEAK.encode() in response.wsgi_request.body
    assert Client().get("/pwdist/widget.js").status_code == 200


def test_urls_import_before_the_settings_are_configured():
    subprocess.run([sys.executable, "-c", "import meter.adapters.django.urls"], check=True)
