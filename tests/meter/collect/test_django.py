import os
import subprocess
import sys

import pytest

pytest.importorskip("django")

# A complete site, run in a subprocess: Django can be set up only once per process.
SITE_SCRIPT = """
import asyncio
import sys
import django
from django.conf import settings

settings.configure(
    SECRET_KEY="test", ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], LOGIN_REDIRECT_URL="/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes",
                    "meter.collect.django.CollectConfig"],
    SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware",
                "django.contrib.auth.middleware.AuthenticationMiddleware"],
)
django.setup()

from django.contrib.auth import aauthenticate, authenticate, login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core import checks
from django.core.management import call_command
from django.db import connection
from django.http import HttpResponse
from django.test import Client
from django.urls import path



def register_user(request):
    login(request, UserCreationForm(request.POST).save())
    return HttpResponse()

urlpatterns = [path("login", LoginView.as_view()), path("register", register_user)]
for message in checks.run_checks(include_deployment_checks=True):
    if message.id.startswith("pwdist"):
        print(message.id, file=sys.stderr)
call_command("migrate", verbosity=0)
for name in "abcdef":
    User.objects.create_user(name, password="shared secret")
for name in "abcab":
    form = {"username": name, "password": "shared secret"}
    assert Client().post("/login", form).status_code == 302
assert asyncio.run(aauthenticate(username="d", password="shared secret"))
assert not authenticate(username="e", password="wrong")
assert not asyncio.run(aauthenticate(username="f", password="wrong"))
assert not authenticate(username="nobody", password="shared secret")
form = {"username": "new", "password1": "shared secret", "password2": "shared secret"}
assert Client().post("/register", form).status_code == 200

connection.creation.create_test_db(verbosity=0, serialize=False)
assert User.objects.create_user("tester", id=99, password="made up").check_password("made up")
"""


def run_site(directory, **variables):
    settings = {f"PWDIST_COLLECT_{name}": str(value) for name, value in variables.items()}
    process = subprocess.run(
        [sys.executable, "-c", SITE_SCRIPT],
        cwd=directory,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process.stderr


def test_only_successful_logins_and_registrations_outside_tests_are_counted(
    tmp_path, sqlite_file, open_collector
):
    assert run_site(tmp_path, DATABASE=sqlite_file, KEY="k" * 32, UNTIL="2100-01-01") == ""
    corpus = open_collector(sqlite_file).corpus()
    assert (corpus.accounts, list(corpus.passwords)) == (5, ["shared secret"])


@pytest.mark.parametrize(
    ("variables", "message", "expected_check_ids"),
    [
        ({}, "set PWDIST_COLLECT_KEY", ["pwdist.W003"]),
        ({"KEY": "k" * 32, "MIN_BATCH": "few"}, "must be an integer", ["pwdist.E003"]),
        ({"KEY": "k" * 32}, "No such file or directory", []),
    ],
)
def test_site_serves_logins_when_collector_fails(tmp_path, variables, message, expected_check_ids):
    log = run_site(tmp_path, DATABASE=tmp_path / "gone/counts.db", UNTIL="2100-01-01", **variables)
    assert message in log
    assert [line for line in log.splitlines() if line.startswith("pwdist.")] == expected_check_ids
    assert "shared secret" not in log
