import json
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager

import flask
import pytest
from werkzeug.serving import make_server

from meter import Meter
from meter.adapters.flask import Pwdist
from meter.adapters.flask.extension import get_current_handler

sync_api = pytest.importorskip("playwright.sync_api")

# The headless shell, and one process for all of a tab's pages, take a quarter of the time.
CHROMIUM_EXECUTABLES = "chromium-headless-shell", "chromium", "chromium-browser"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-features=RenderDocument,ProactivelySwapBrowsingInstance",
]


# Module scope, since Playwright occupies this thread's event loop until it stops.
@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, CHROMIUM_EXECUTABLES)), None)
    if not path:
        pytest.skip("needs chromium on PATH")
    sync_api.expect.set_options(timeout=60_000)
    with sync_api.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="session")
def disable_timeouts_script():
    """JavaScript that disables request timeouts, which CPU contention would trigger."""
    return """(() => {
        const nativeSetTimeout = window.setTimeout.bind(window);
        window.setTimeout = (callback, ms) => nativeSetTimeout(callback, ms == 5000 ? 1e6 : ms);
        AbortSignal.timeout = () => new AbortController().signal;
    })()"""


@pytest.fixture(scope="session")
def event_log_script():
    """A script element that logs each key's `strength` events and mutations of the form."""
    return """<script>
        var log = [];
        addEventListener("beforeinput", () => log = [], true);
        addEventListener("input", () => window.logAtInput = [...log]);
        addEventListener("strength", () => log.push("strength"));
        new MutationObserver(() => log.push("mutation"))
          .observe(p.form, {attributes: true, childList: true, subtree: true});
        </script>"""


@pytest.fixture(scope="session")
def serve_wsgi():
    """`with serving(wsgi_app) as url`, on a free loopback port."""

    @contextmanager
    def serve_application(app):
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()

    return serve_application


WIDGET_SCRIPT = '<script src="/pwdist/widget.js"></script>'
OFFLINE_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


# Page helpers. Short timers are accelerated; `hasShortTimeouts` accelerates the long ones too.
HELPER_SCRIPT = """<script>
var $ = (selector) => document.querySelector(selector);
var getMeterState = () => $("password-meter").dataset.state;
var getStatusText = () => $("[role=status]").textContent;
var errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
console.error = console.warn = (...parts) => errors.push(parts.join(" "));
var nativeSetTimeout = window.setTimeout.bind(window), hasShortTimeouts = false;
window.setTimeout = (callback, ms) =>
  nativeSetTimeout(callback, ms < 1000 ? ms / 6 : hasShortTimeouts ? ms / 20 : ms);
</script>"""


class HostApplication:
    """A Flask application. If `fault` is set, it is called instead of the strength endpoint."""

    def __init__(self):
        self.app = flask.Flask("host")
        self.html, self.requests, self.fault = "", [], None
        self.has_texts = True
        self.release_event = threading.Event()
        self.app.before_request(self._intercept_request)
        self.app.get("/host/page")(lambda: self.html)
        Pwdist(self.app)

    def block_request(self):
        self.release_event.wait()

    def _intercept_request(self):
        if flask.request.endpoint == "pwdist.texts" and not self.has_texts:
            return "<h1>Bad gateway</h1>", 502
        if flask.request.method != "POST":
            return None
        self.requests.append(flask.request.json)
        return self.fault and self.fault()


class Tab:
    """The browser-independent interface of a tab."""

    def open_page(self, html, script=WIDGET_SCRIPT, query=""):
        helpers = f"<script>{self.disable_timeouts_script}</script>{HELPER_SCRIPT}"
        self.host.html = f"<!doctype html><meta charset=utf-8>{helpers}{script}<body>{html}"
        self.navigate(f"{self.url}/host/page{query}")

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not (condition() if callable(condition) else self.evaluate(condition)):
            assert time.monotonic() < deadline, (
                condition,
                self.evaluate("[getMeterState(), getStatusText(), errors]"),
            )
            time.sleep(0.02)

    def set_policy(self, policy):
        """Give the host a meter with `policy`, and return that meter."""
        with self.host.app.app_context():
            get_current_handler().validator.meter = meter = Meter.default(policy=policy)
        return meter

    def expect_state(self, state):
        self.wait_until(f"getMeterState() == '{state}'")

    def fill_password(self, text):
        """Set the value with a single `input` event, like a paste."""
        event = "new Event('input', {bubbles: true})"
        self.evaluate(f"p.value = {json.dumps(text)}, p.dispatchEvent({event})")


class ChromiumTab(Tab):
    def __init__(self, page):
        self.page = page
        self.navigate, self.evaluate = page.goto, page.evaluate

    def type_text(self, text, element_id="p"):
        self.page.locator(f"#{element_id}").press_sequentially(text)

    def click_element(self, element_id):
        self.page.click(f"#{element_id}")


class FirefoxTab(Tab):
    def __init__(self, marionette):
        self.navigate = marionette.navigate
        self.evaluate = lambda code: marionette.execute_script(f"return ({code})", sandbox=None)
        self.marionette = marionette

    def type_text(self, text, element_id="p"):
        self.marionette.find_element("id", element_id).send_keys(text)

    def click_element(self, element_id):
        self.marionette.find_element("id", element_id).click()


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("chromium").new_page())
        return
    # Playwright drives only its own build of Firefox. Marionette is built into every one.
    driver = pytest.importorskip("marionette_driver.marionette")
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if not path:
        pytest.skip("needs firefox on PATH")
    directory = tmp_path_factory.mktemp("firefox")
    preferences = {"marionette.port": 0, **OFFLINE_PREFERENCES}
    lines = [
        f"user_pref({json.dumps(key)}, {json.dumps(value)});" for key, value in preferences.items()
    ]
    (directory / "user.js").write_text("\n".join(lines))
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", directory]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port_file = directory / "MarionetteActivePort"
            while not (port_file.exists() and port_file.read_text()):
                assert process.poll() is None
                time.sleep(0.05)
            marionette = driver.Marionette(port=int(port_file.read_text()))
            marionette.start_session(timeout=60)
            yield FirefoxTab(marionette)
            marionette.delete_session()
        finally:
            process.terminate()


@pytest.fixture
def tab(browser, serve_wsgi, disable_timeouts_script):
    browser.host, browser.disable_timeouts_script = HostApplication(), disable_timeouts_script
    with serve_wsgi(browser.host.app) as browser.url:
        yield browser
        browser.host.release_event.set()
        # otherwise the widget would call the next server on this port
        browser.evaluate("document.body.remove()")
        assert browser.evaluate("errors") == []
