"""A Django sign-up, a breach file, the collector and the commands, from pwdist-slim."""

import json
import re
import subprocess
import sys
from datetime import date, timedelta
from importlib.metadata import files
from importlib.util import find_spec
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.test import Client
from django.urls import include, path
from django.views.generic import CreateView

from meter.collect import Collector

STRONG, WEAK = "gravel onion trumpet velvet", "Acme2027!"
BREACH_FILE, BREACHED = "breaches-1.pwb", "tarvo-387"


def run_pwdist(*arguments, stdin_text=None):
    program = Path(sys.executable).with_name("pwdist")
    return subprocess.run([program, *arguments], input=stdin_text, capture_output=True, text=True)


assert not any(map(find_spec, ["duckdb", "flask", "granian", "llvmlite", "numba", "scipy"]))
assert any(str(path).endswith("licenses/NOTICE") for path in files("pwdist-slim"))

Path("sign_up.html").write_text('<body><form method="post">{{ form }}</form></body>')
settings.configure(
    SECRET_KEY="only for this check",
    ALLOWED_HOSTS=["testserver"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "meter.adapters.django"],
    MIDDLEWARE=["meter.adapters.django.middleware.PasswordMeterMiddleware"],
    PWDIST_BREACHES=BREACH_FILE,
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": ["."]}],
    AUTH_PASSWORD_VALIDATORS=[
        {"NAME": "meter.adapters.django.StrengthValidator", "OPTIONS": {"site_words": ["acme"]}}
    ],
)
django.setup()

from django.contrib.auth.forms import UserCreationForm  # noqa: E402  it needs the settings

sign_up = CreateView.as_view(
    form_class=UserCreationForm, template_name="sign_up.html", success_url="/"
)
urlpatterns = [path("", sign_up), path("pwdist/", include("meter.adapters.django.urls"))]
call_command("migrate", verbosity=0, skip_checks=False)

client = Client()
script_url = re.search(r'src="([^"]*widget\.js[^"]*)"', client.get("/").content.decode())[1]
assert b"customElements" in client.get(script_url).content
for password, expected_user_count in (WEAK, 0), (BREACHED, 0), (STRONG, 1):
    response = client.post("/pwdist/v1/strength", {"password": password}, "application/json")
    assert response.json()["acceptable"] == bool(expected_user_count)
    assert ('"breached"' in response.content.decode()) == (password == BREACHED)
    client.post("/", {"username": "kim", "password1": password, "password2": password})
    assert UserCreationForm.Meta.model.objects.count() == expected_user_count

collector = Collector("sqlite:///counts.db", key=b"k" * 32, until=date.today() + timedelta(7))
for account in range(20):
    collector.observe(account, WEAK)
collector.close()
export_process = run_pwdist("collect", "counts.db", "--export", "site.txt", "--json")
assert json.loads(export_process.stdout)["accounts"] == 20

assert re.fullmatch(r"pwdist-slim \S+, native kernel\n", run_pwdist("--version").stdout)
assert run_pwdist("--help").returncode == 0
assert json.loads(run_pwdist("check", "--json", stdin_text=STRONG).stdout)["acceptable"]
check_process = run_pwdist("check", "--breaches", BREACH_FILE, stdin_text=f"{STRONG}\n{BREACHED}")
assert ["data breach" in line for line in check_process.stdout.splitlines()] == [False, True]
assert run_pwdist("breaches", "site.txt", "-o", "site.pwb").returncode == 0
assert run_pwdist("bundle", "-o", "package", "--locale", "de").returncode == 0
assert "Carnegie Mellon" in Path("package/NOTICE").read_text()
for command in "fit site.txt", "build site.txt -o a", "serve --port=0":
    stderr = run_pwdist(*command.split()).stderr
    assert re.fullmatch(r"Error: .* pip install 'pwdist-slim\[full\]'\n", stderr), stderr
