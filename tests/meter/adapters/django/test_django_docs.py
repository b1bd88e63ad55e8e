"""Every kind of form that docs/django.md describes, in a project built from that page."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PAGE_PATH = Path(__file__).parents[4] / "docs/django.md"
TEST_SETTINGS = """
ALLOWED_HOSTS = ["testserver"]
DATABASES["default"]["NAME"] = ":memory:"
MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INSTALLED_APPS += ["allauth.headless"]
ACCOUNT_RATE_LIMITS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
"""
TEST_URLS = """
from rest_framework.authtoken.views import obtain_auth_token

urlpatterns += [path("headless/", include("allauth.headless.urls"))]
urlpatterns += [path("drf-token", obtain_auth_token)]
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Run django_submissions.py in a subprocess, since Django's apps are global."""
    project_directory = tmp_path_factory.mktemp("django")
    subprocess.run(
        [sys.executable, "-m", "django", "startproject", "mysite", project_directory], check=True
    )
    (project_directory / "templates/registration").mkdir(parents=True)
    blocks = re.findall(r"^```(?:py|html)\n(\S+ (\S+).*?)^```", PAGE_PATH.read_text(), re.M | re.S)
    for code, name in [*blocks, (TEST_SETTINGS, "settings.py"), (TEST_URLS, "urls.py")]:
        with (project_directory / ("mysite" if name.endswith(".py") else "") / name).open(
            "a"
        ) as file:
            file.write(f"\n{code}")
    shutil.copy(Path(__file__).with_name("django_submissions.py"), project_directory)
    code = "import django_submissions; django_submissions.main()"
    command = [sys.executable, "manage.py", "shell", "--no-imports", "-c", code]
    process = subprocess.run(command, cwd=project_directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("change", ["strong"]),
        ("reset", ["edit", "strong"]),  # a hash shows only an exact match
        ("sign-up", ["old", "edit", "strong"]),  # a new user has no old password
    ],
)
def test_old_password_its_edit_and_email_are_refused(results, kind, expected):
    assert {"django", "drf", "allauth", "djoser"} <= results[kind].keys()
    assert results[kind] == dict.fromkeys(results[kind], expected)


def test_default_djoser_reset_serializer_fails_system_check(results):
    assert results["stock_djoser_reset"] == ["old", "edit", "email", "strong"]
    assert (results["check_ids"], results["stock_djoser_check_ids"]) == ([], ["pwdist.E005"])


def test_login_sends_one_email_in_each_library(results):
    assert results["login_emails"] == [1] * 5
    assert results["second_step_emails"] == ["Your password"]


def test_login_page_renders(results):
    assert results["login_page_status"] == 200


def test_createsuperuser_with_noinput_runs_no_validator(results):
    assert results["noinput_accepts_weak"]
