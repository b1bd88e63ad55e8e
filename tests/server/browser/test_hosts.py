"""The docs' example sites: at sign-up, change and reset, the widget and the validator agree."""

import itertools
import json
import re
import socket
import subprocess
import sys
import threading
import types
from html import escape
from pathlib import Path

import httpx
import pytest
import uvicorn
from flask_security.recoverable import generate_reset_password_token
from flask_security.utils import hash_password
from playwright.sync_api import expect

from meter import Meter
from meter.wording.texts import REASONS

DOCS = Path(__file__).parents[3] / "docs"
OLD, OLD_EDITED, STRONG = "pT4$wm8Rz!3kYb", "pT4$wm8Rz!4kYb", "vK8#qz2Lw!9xTd"
WEAK = "dragon12"
USER_NAME_PASSWORD = "XiomarqVelduzko"  # strong unless it is the user's name
ERROR_SELECTOR = ".errorlist, form .fs-error-msg, .error"
GET_TEXT_SCRIPT = (
    "(all) => [...document.querySelectorAll(all)].map((one) => one.textContent).join('')"
)
# Returns the widget's label and advice, once its texts and a rating have loaded.
FILL_FORM_SCRIPT = """async ([password, fields]) => {
    const meter = document.querySelector("password-meter"), form = meter.closest("form");
    for (const input of form.querySelectorAll("[type=password]")) {
        input.value = password;
        input.focus();
    }
    for (const name in fields) form.elements[name].value = fields[name];
    form.dispatchEvent(new Event("input"));
    const label = meter.querySelector("label"), deadline = Date.now() + 60000;
    while (!/accepted|refused/.test(meter.dataset.state) || label.style.opacity) {
        if (Date.now() > deadline) throw Error(meter.outerHTML);
        await new Promise((resume) => setTimeout(resume, 10));
    }
    return [label, ...meter.querySelectorAll(".pwdist-advice")].map((line) => line.textContent);
}"""

# Scripts set the values, so the debounce delay only slows the tests.
DISABLE_DEBOUNCE_SCRIPT = (
    "const wait = setTimeout; setTimeout = (job, ms) => wait(job, ms == 120 ? 0 : ms)"
)
FILL_LOGIN_SCRIPT = """(fields) => Object.entries(fields).forEach(([name, value]) => {
    Object.assign(document.querySelector(`input[name=${name}]`), {value}).focus();
})"""

_id_counter = itertools.count()


def generate_email():
    return f"xiomarq.velduzko@example{next(_id_counter)}.org"


def read_code_blocks(page):
    return re.findall(r"^```(?:py|python|html)\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)


def run_example(page, marker):
    module = sys.modules[marker] = types.ModuleType(marker)
    exec(next(code for code in read_code_blocks(page) if marker in code), vars(module))
    return module


class BrowserUser:
    def __init__(self, page, language):
        self.page = page
        self.wording = Meter.default().wording(language)

    def submit_password(self, password, fields):
        """Return the widget's advice and the submit's errors. Each is None if there is none."""
        page = self.page
        label, *advice = page.evaluate(FILL_FORM_SCRIPT, [password, fields])
        assert label == self.wording.text("label")
        with page.expect_navigation():
            page.keyboard.press("Enter")
        return advice or None, page.evaluate(GET_TEXT_SCRIPT, ERROR_SELECTOR) or None

    def assert_verdicts_match(self, url, *, refused_passwords, fields=(), unchanged=None):
        """Assert that widget and submit refuse `refused_passwords` alike, and accept `STRONG`."""
        self.page.goto(url)
        localized_reasons = {self.wording.text(key, min_length=8) for key in REASONS}
        for password in refused_passwords:
            advice, errors = self.submit_password(password, dict(fields))
            assert advice, password
            assert localized_reasons.issuperset(advice)
            for text in advice:
                assert text in errors, password
            assert password not in errors
        if unchanged:  # only a submit compares with the stored hash
            advice, errors = self.submit_password(unchanged, dict(fields))
            assert advice is None
            assert self.wording.text("unchanged") in errors
        assert self.submit_password(STRONG, dict(fields)) == (None, None)

    def serve_json_form(self, site, action, names, details=()):
        """Serve a page that posts JSON, as an API's front end would."""
        kinds = {name: "password" if "password" in name else "text" for name in names}
        inputs = "".join(f"<input id={n} name={n} type={kind}>" for n, kind in kinds.items())
        html = f"""<meta charset=utf-8><form>{inputs}<button></button>
            <password-meter for={names[-1]} user-inputs="{escape(json.dumps(details))}">
            </password-meter></form><p id=errors class=error></p>
            <script src="/pwdist/widget.js"></script><script>
            onsubmit = async (event) => {{
              event.preventDefault();
              const token = document.cookie.match(/csrftoken=(\\w+)/)?.[1];
              const headers = {{"Content-Type": "application/json", "X-CSRFToken": token}};
              const body = JSON.stringify(Object.fromEntries(new FormData(event.target)));
              const reply = await fetch("{action}", {{method: "POST", headers, body}});
              errors.textContent = reply.ok ? "" : JSON.stringify(await reply.json());
              location.hash += "answered";
            }}</script>"""
        url = f"{site}/front-end/{next(_id_counter)}"
        self.page.route(url, lambda route: route.fulfill(content_type="text/html", body=html))
        return url

    def log_in(self, url, **fields):
        self.page.goto(url)
        self.page.evaluate(FILL_LOGIN_SCRIPT, fields)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")


@pytest.fixture(scope="module", params=["en", "de"])
def shared_browser_user(chromium, disable_timeouts_script, request):
    with chromium.new_page(locale=request.param) as page:
        page.add_init_script(f"{disable_timeouts_script}; {DISABLE_DEBOUNCE_SCRIPT}")
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        devtools.send("Network.setBlockedURLs", {"urls": ["*/static/*"]})  # the admin has dozens
        yield BrowserUser(page, request.param)


@pytest.fixture
def browser_user(shared_browser_user):
    shared_browser_user.page.context.clear_cookies()
    return shared_browser_user


TEST_SETTINGS = """
from django.utils.csp import CSP

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1"]
MAILERS["default"] = {
    "BACKEND": "django.core.mail.backends.filebased.EmailBackend",
    "OPTIONS": {"file_path": BASE_DIR / "mail"},
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MIDDLEWARE.insert(2, "django.middleware.locale.LocaleMiddleware")
DATABASES["default"]["OPTIONS"] = {"timeout": 20}
ACCOUNT_RATE_LIMITS = False
MIDDLEWARE.append("django.middleware.csp.ContentSecurityPolicyMiddleware")
SECURE_CSP = {"script-src": [CSP.NONCE]}  # a script without the nonce is blocked
TEMPLATES[0]["OPTIONS"]["context_processors"].append("django.template.context_processors.csp")
ACCOUNT_SIGNUP_FORM_CLASS = "mysite.more.MoreFields"
"""
MORE_FIELDS = """
from django import forms

class MoreFields(forms.Form):
    company_name = forms.CharField(required=False)

    def signup(self, request, user):
        pass
"""
TEST_URLS = """
from allauth.account.forms import default_token_generator as allauth_tokens
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.tokens import default_token_generator
from django.http import JsonResponse
from django.utils.http import urlsafe_base64_encode

def make_user(request):
    user = User.objects.create_superuser(**request.GET.dict())
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return JsonResponse({
        "pk": user.pk,
        "reset": f"{uid}/{default_token_generator.make_token(user)}",
        "allauth_reset": f"{user_pk_to_url_str(user)}-{allauth_tokens.make_token(user)}",
    })

urlpatterns += [path("make-user", make_user)]
"""
SERVE_SCRIPT = """
import os
os.environ["DJANGO_SETTINGS_MODULE"] = "mysite.settings"
from django.core.management import call_command
from django.core.servers.basehttp import run
from mysite.wsgi import application

call_command("check", fail_level="WARNING", stdout=open(os.devnull, "w"))
call_command("migrate", verbosity=0)
print_port = lambda port: print(port, flush=True)
run("127.0.0.1", 0, application, threading=True, on_bind=print_port)
"""


class DjangoSite:
    def __init__(self, directory, port):
        self.directory, self.url = directory, f"http://127.0.0.1:{port}"

    def make_user(self, password=OLD):
        user = {
            "username": f"u{next(_id_counter)}",
            "email": generate_email(),
            "password": password,
        }
        response = httpx.get(f"{self.url}/make-user", params=user, trust_env=False, timeout=60)
        return user | response.json()

    def log_in(self, browser_user, password=OLD):
        user = self.make_user(password)
        browser_user.log_in(
            f"{self.url}/admin/login/", username=user["username"], password=password
        )
        return user


@pytest.fixture(scope="module")
def django_site(tmp_path_factory):
    """A new project, with each block of the docs added to the file that it names."""
    directory = tmp_path_factory.mktemp("django")
    subprocess.run(
        [sys.executable, "-m", "django", "startproject", "mysite", directory], check=True
    )
    (directory / "templates/registration").mkdir(parents=True)
    additions = [(block.split()[1], block) for block in read_code_blocks("django.md")]
    additions += [("settings.py", TEST_SETTINGS), ("urls.py", TEST_URLS), ("more.py", MORE_FIELDS)]
    for name, text in additions:
        with (directory / ("mysite" if name.endswith(".py") else "") / name).open("a") as file:
            file.write(f"\n{text}")
    with (directory / "log").open("w") as log:
        command = [sys.executable, "-c", SERVE_SCRIPT]
        process = subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, stderr=log)
    with process:
        try:
            port = process.stdout.readline().decode().strip()
            assert port, (directory / "log").read_text()
            yield DjangoSite(directory, port)
        finally:
            process.terminate()


def test_django_auth_views_match_widget(browser_user, django_site):
    url, fields = django_site.url, {"username": f"u{next(_id_counter)}", "email": generate_email()}
    browser_user.assert_verdicts_match(
        f"{url}/sign-up/", refused_passwords=[USER_NAME_PASSWORD], fields=fields
    )
    reset = django_site.make_user()["reset"]
    browser_user.assert_verdicts_match(
        f"{url}/accounts/reset/{reset}/", refused_passwords=[USER_NAME_PASSWORD], unchanged=OLD
    )
    django_site.log_in(browser_user)
    refused_passwords, fields = [USER_NAME_PASSWORD, OLD, OLD_EDITED], {"old_password": OLD}
    browser_user.assert_verdicts_match(
        f"{url}/accounts/password_change/", refused_passwords=refused_passwords, fields=fields
    )


def test_django_admin_forms_match_widget(browser_user, django_site):
    url = f"{django_site.url}/admin"
    django_site.log_in(browser_user)
    fields = {"username": f"xiomarq.velduzko{next(_id_counter)}"}
    browser_user.assert_verdicts_match(
        f"{url}/auth/user/add/", refused_passwords=[USER_NAME_PASSWORD], fields=fields
    )
    other = django_site.make_user()["pk"]
    browser_user.assert_verdicts_match(
        f"{url}/auth/user/{other}/password/", refused_passwords=[USER_NAME_PASSWORD]
    )
    browser_user.assert_verdicts_match(
        f"{url}/password_change/", refused_passwords=[OLD_EDITED], fields={"old_password": OLD}
    )


def test_allauth_forms_match_widget(browser_user, django_site):
    url = f"{django_site.url}/allauth"
    reset = django_site.make_user()["allauth_reset"]
    browser_user.assert_verdicts_match(
        f"{url}/password/reset/key/{reset}/", refused_passwords=[USER_NAME_PASSWORD], unchanged=OLD
    )
    fields = {"username": f"u{next(_id_counter)}", "company_name": "Xiomarq Velduzko"}
    browser_user.assert_verdicts_match(
        f"{url}/signup/", refused_passwords=[USER_NAME_PASSWORD], fields=fields
    )
    browser_user.page.context.clear_cookies()
    django_site.log_in(browser_user)
    refused_passwords = [USER_NAME_PASSWORD, OLD, OLD_EDITED]
    browser_user.assert_verdicts_match(
        f"{url}/password/change/", refused_passwords=refused_passwords, fields={"oldpassword": OLD}
    )


def test_django_rest_framework_serializers_match_widget(browser_user, django_site):
    def serve_form(action, *names):
        details = browser_user.page.request.get(django_site.url + action).json()
        return browser_user.serve_json_form(django_site.url, action, names, details)

    url = browser_user.serve_json_form(
        django_site.url, "/api/sign-up", ["username", "email", "password"]
    )
    fields = {"username": f"u{next(_id_counter)}", "email": generate_email()}
    browser_user.assert_verdicts_match(url, refused_passwords=[USER_NAME_PASSWORD], fields=fields)
    url = serve_form(f"/api/reset/{django_site.make_user()['reset']}", "new_password")
    browser_user.assert_verdicts_match(url, refused_passwords=[USER_NAME_PASSWORD], unchanged=OLD)
    django_site.log_in(browser_user)
    url = serve_form("/api/change", "old_password", "new_password")
    browser_user.assert_verdicts_match(
        url, refused_passwords=[USER_NAME_PASSWORD, OLD_EDITED], fields={"old_password": OLD}
    )


def test_django_login_with_weak_password_redirects_and_sends_email(browser_user, django_site):
    page, admin = browser_user.page, f"{django_site.url}/admin/"
    strong = django_site.log_in(browser_user)
    assert "password_change" not in page.url
    page.context.clear_cookies()
    weak = django_site.log_in(browser_user, WEAK)
    assert page.url.endswith("/password_change/")
    expect(page.locator(".messagelist .warning")).to_have_text(
        browser_user.wording.text("change_advised")
    )
    page.goto(admin)
    assert page.url == admin
    mail = "".join(path.read_text() for path in (django_site.directory / "mail").iterdir())
    assert (weak["email"] in mail, strong["email"] in mail) == (True, False)


def test_flask_form_matches_widget(browser_user, serve_wsgi):
    with serve_wsgi(run_example("flask-fastapi.md", "render_template_string").app) as url:
        fields = {"email": generate_email()}
        browser_user.assert_verdicts_match(
            f"{url}/register", refused_passwords=[USER_NAME_PASSWORD, "Acme2027!"], fields=fields
        )


@pytest.fixture(scope="module")
def security_site(serve_wsgi):
    site = run_example("flask-fastapi.md", "CheckedLoginForm")
    site.app.extensions["security"].pwd_context.update(argon2__memory_cost=64, argon2__rounds=1)

    # All threads share one in-memory database connection, and each request ends in a rollback.
    lock = threading.Lock()

    def call_with_lock(environ, start_response):
        with lock:
            return site.app(environ, start_response)

    def make_user(password=OLD):
        with lock, site.app.test_request_context():
            user = site.users.create_user(email=generate_email(), password=hash_password(password))
            site.db.session.commit()
            return user.email, generate_reset_password_token(user)

    with serve_wsgi(call_with_lock) as url:
        yield url, make_user


def test_flask_security_forms_match_widget(browser_user, security_site):
    url, make_user = security_site
    _, token = make_user()
    browser_user.assert_verdicts_match(
        f"{url}/reset/{token}", refused_passwords=[USER_NAME_PASSWORD], unchanged=OLD
    )
    browser_user.assert_verdicts_match(
        f"{url}/register",
        refused_passwords=[USER_NAME_PASSWORD],
        fields={"email": generate_email()},
    )
    browser_user.page.context.clear_cookies()
    email, _ = make_user()
    browser_user.log_in(f"{url}/login", email=email, password=OLD)
    assert browser_user.page.url == f"{url}/"
    browser_user.assert_verdicts_match(
        f"{url}/change",
        refused_passwords=[USER_NAME_PASSWORD, OLD_EDITED],
        fields={"password": OLD},
    )


def test_flask_security_login_with_weak_password_redirects(browser_user, security_site):
    url, make_user = security_site
    browser_user.log_in(f"{url}/login", email=make_user(WEAK)[0], password=WEAK)
    assert browser_user.page.url == f"{url}/change"
    assert browser_user.page.goto(f"{url}/elsewhere").status == 404


@pytest.fixture
def fastapi_site():
    site = run_example("flask-fastapi.md", "find_user")
    server = uvicorn.Server(uvicorn.Config(site.app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield site, f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = server.force_exit = True
        thread.join()


def test_fastapi_routes_match_widget(browser_user, fastapi_site):
    site, url = fastapi_site
    site.users["token"] = site.User(email=generate_email(), password=OLD)
    details = browser_user.page.request.get(f"{url}/user-inputs/token").json()
    form = browser_user.serve_json_form(url, "/sign-up", ["email", "password"])
    browser_user.assert_verdicts_match(
        form, refused_passwords=[USER_NAME_PASSWORD], fields={"email": generate_email()}
    )
    form = browser_user.serve_json_form(url, "/reset/token", ["new_password"], details)
    browser_user.assert_verdicts_match(form, refused_passwords=[USER_NAME_PASSWORD], unchanged=OLD)
    form = browser_user.serve_json_form(
        url, "/change/token", ["old_password", "new_password"], details
    )
    browser_user.assert_verdicts_match(
        form, refused_passwords=[USER_NAME_PASSWORD, OLD, OLD_EDITED], fields={"old_password": OLD}
    )
