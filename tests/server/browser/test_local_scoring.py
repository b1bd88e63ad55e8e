"""`scoring="local"` in Chromium and Firefox, with the real bundle and a record of the network."""

import json
import time
from functools import cache
from urllib.parse import urlsplit

import flask
import pytest

from meter import Meter, Policy
from meter.web.bundle_store import BundleStore
from meter.web.widget import render_markup

STRONG = "vK8#qz2Lw!9xTd"
FORM = """<form><input id=username name=username><input id=p type=password>
    <password-meter for=p scoring=local enforce></password-meter></form>"""
MODULE_NAMES = ["index.js", "messages.js", "model.js"]
LIST_RESOURCES = "performance.getEntriesByType('resource').map(({name}) => name)"

# For logic that does not depend on the browser's focus, module loader or security policy.
in_chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@cache
def get_meter(*blocklist):
    return Meter.default(policy={"blocklist": blocklist})


@pytest.fixture(scope="module")
def bundle_store():
    return BundleStore(with_words=False)


class NetworkLog:
    """Every request that reaches the host. `faults` replaces responses, by the path's last part."""

    def __init__(self, app):
        self.entries, self.faults = [], {}
        app.before_request_funcs[None].insert(0, self._record_request)

    def list_names(self):
        return [name for name, _ in self.entries]

    def list_modules(self):
        return [name for name in self.list_names() if name in MODULE_NAMES]

    def _record_request(self):
        request = flask.request
        name = request.path.rpartition("/")[2]
        if name != "favicon.ico":
            self.entries.append((name, f"{request.url} {request.headers} {request.get_data()}"))
        return self.faults[name]() if name in self.faults else None


@pytest.fixture
def network(tab, bundle_store):
    """The host's log. The hosts share a meter and its bundle, which is slow to build."""
    handler = tab.host.app.extensions["pwdist"]
    handler.validator.meter, handler._bundles = get_meter(f"{STRONG}blocked"), bundle_store
    return NetworkLog(tab.host.app)


def wait_for_polls():
    """Wait for longer than the widget's debounce delay and its poll interval."""
    time.sleep(0.25)


def take_errors(tab):
    return tab.evaluate("errors.splice(0)")


def test_password_is_sent_only_when_the_input_loses_focus(tab, network):
    tab.open_page(FORM)
    tab.type_text("kim", "username")
    wait_for_polls()
    assert network.list_names() == ["page", "widget.js", "texts"]

    tab.type_text(STRONG[:4])  # while the bundle loads
    tab.expect_state("refused")
    assert tab.evaluate("getStatusText().includes('fewer than 8') && !p.form.checkValidity()")
    assert network.list_names() == ["page", "widget.js", "texts", *MODULE_NAMES]
    assert not any(STRONG[:3] in text for _, text in network.entries)
    resources = tab.evaluate(LIST_RESOURCES)
    assert {urlsplit(url).netloc for url in resources} == {urlsplit(tab.url).netloc}

    network.entries.clear()
    tab.type_text(STRONG[4:-1])
    tab.expect_state("accepted")
    wait_for_polls()
    tab.type_text(STRONG[-1])
    wait_for_polls()
    assert (network.entries, tab.evaluate(LIST_RESOURCES)) == ([], resources)
    assert tab.evaluate("[p.value, p.form.checkValidity()]") == [STRONG, True]

    for element_id in "username", "p", "username":
        tab.click_element(element_id)
        tab.wait_until(lambda: tab.host.requests)
    tab.type_text("m", "username")
    wait_for_polls()
    assert network.list_names() == ["strength"]
    assert tab.host.requests == [{"password": STRONG, "user_inputs": ["kim"]}]


def test_server_refusal_is_displayed_until_the_password_changes(tab, network):
    tab.open_page(FORM)
    tab.evaluate("addEventListener('strength', (event) => window.rating = event.detail)")
    tab.type_text(f"{STRONG}blocked")
    tab.wait_until(f"window.rating?.spans.at(-1).end == {len(STRONG) + 7} && rating.acceptable")
    tab.click_element("username")
    tab.wait_until("rating.feedback[0]?.code == 'blocklisted'")
    tab.type_text("kim", "username")
    wait_for_polls()
    assert tab.evaluate("[getMeterState(), p.form.checkValidity()]") == ["refused", False]
    tab.type_text("!")
    tab.expect_state("accepted")
    assert len(tab.host.requests) == 1


@in_chromium_only
def test_server_refusal_of_a_user_input_ends_when_that_field_changes(tab, network):
    tab.set_policy({"refuse_context_words": True})
    tab.open_page(FORM)
    tab.type_text("kim", "username")
    tab.type_text(f"{STRONG}kim")
    tab.expect_state("accepted")
    tab.click_element("username")
    tab.expect_state("refused")
    tab.evaluate("username.value = 'lee'")
    tab.wait_until("getMeterState() == 'accepted' && p.form.checkValidity()")


@pytest.mark.parametrize(
    ("attribute", "password", "state"),
    [("", "password1", "refused"), ("endpoint=''", STRONG, "accepted")],
    ids=["local refusal", "empty endpoint"],
)
@in_chromium_only
def test_losing_focus_sends_nothing(tab, network, attribute, password, state):
    tab.open_page(FORM.replace("enforce", attribute))
    tab.type_text(password)
    tab.click_element("username")
    tab.expect_state(state)
    wait_for_polls()
    assert "strength" not in network.list_names()


@in_chromium_only
def test_switching_to_another_window_sends_nothing(tab, network):
    tab.open_page(FORM)
    tab.type_text(STRONG)
    tab.expect_state("accepted")
    # Browsers fire these then, and keep the active element.
    tab.evaluate("['blur', 'focusout'].map((type) => p.dispatchEvent(new FocusEvent(type)))")
    wait_for_polls()
    assert tab.host.requests == []


@pytest.mark.parametrize("failing_name", ["index.js", "model.js"])
def test_failed_load_is_reported_sends_nothing_and_is_retried_on_focus(tab, network, failing_name):
    network.faults[failing_name] = lambda: ("Bad gateway", 502)
    tab.open_page(f"<div lang=de>{FORM}</div>")
    tab.click_element("p")
    tab.wait_until("errors.length > 0")
    tab.wait_until(lambda: "texts" in network.list_names())
    network.entries.clear()
    tab.type_text(STRONG)
    message = Meter.default().wording("de").text("unavailable")
    tab.wait_until(f"getStatusText() == {json.dumps(message)} && p.form.checkValidity()")
    tab.click_element("username")
    wait_for_polls()
    assert (network.entries, tab.evaluate("getMeterState()")) == ([], "unavailable")
    assert ["failed to load" in error for error in take_errors(tab)] == [True]

    network.faults.clear()
    tab.click_element("p")
    tab.wait_until("getStatusText() == 'Sehr stark'")
    assert network.list_names() == MODULE_NAMES


@in_chromium_only
def test_slow_load_is_reported_and_then_completes_the_check(tab, network):
    network.faults["model.js"] = tab.host.block_request
    tab.open_page(FORM)
    tab.wait_until("getComputedStyle($('label')).opacity == 1")
    tab.evaluate("window.hasShortTimeouts = true")
    tab.type_text(f"{STRONG}blocked")
    tab.click_element("username")
    tab.expect_state("unavailable")
    assert tab.host.requests == []
    tab.evaluate("window.hasShortTimeouts = false")
    tab.host.release_event.set()
    tab.expect_state("refused")
    assert len(tab.host.requests) == 1


@in_chromium_only
def test_endpoint_failure_is_reported_beside_the_local_rating(tab, network):
    tab.host.fault = lambda: ("Bad gateway", 502)
    tab.open_page(FORM)
    tab.type_text(STRONG)
    tab.click_element("username")
    expected = "Very strong" + Meter.default().wording().text("unconfirmed")
    tab.wait_until(f"getStatusText() == '{expected}' && p.form.checkValidity()")
    tab.host.fault = None
    tab.click_element("p")
    tab.click_element("username")
    tab.wait_until(lambda: len(tab.host.requests) == 2)
    tab.wait_until("getStatusText() == 'Very strong'")


@in_chromium_only
def test_autofilled_form_is_rated_with_its_context_language_and_limits(tab, network):
    form = FORM.replace("<form>", f"<form lang=de-AT><input name=old_password value='{STRONG}'>")
    tab.open_page(form)
    tab.evaluate("username.value = 'XiomarqVelduzko'")
    wording = Meter.default().wording("de")
    for password, key in [
        ("XiomarqVelduzko", "user_input"),
        (f"{STRONG}1", "old_password"),
        ("x" * 1025, "password_too_long"),
    ]:
        tab.fill_password(password)
        tab.wait_until(f"$('.pwdist-advice')?.textContent == {json.dumps(wording.text(key))}")
    assert tab.host.requests == []


@in_chromium_only
def test_rating_is_rendered_after_the_hosts_input_listeners(tab, network, event_log_script):
    tab.open_page(FORM + event_log_script)
    for key in "ab":  # the second is typed with the bundle loaded
        tab.type_text(key)
        assert tab.evaluate("logAtInput") == []
        tab.wait_until(
            "getMeterState() == 'refused' && log.includes('strength') && log.includes('mutation')"
        )


@pytest.mark.parametrize("scoring", ["Local", "''"])
@in_chromium_only
def test_unknown_scoring_is_an_error_and_sends_nothing(tab, network, scoring):
    tab.open_page(FORM.replace("=local", f"={scoring}"))
    tab.type_text(STRONG)
    tab.click_element("username")
    tab.expect_state("unavailable")
    wait_for_polls()
    assert network.list_names() == ["page", "widget.js", "texts"]
    assert ["scoring must be" in error for error in take_errors(tab)] == [True]


@in_chromium_only
def test_default_scoring_loads_no_bundle_until_the_attribute_changes(tab, network):
    tab.open_page(FORM.replace("scoring=local", ""))
    tab.type_text("a")
    tab.expect_state("refused")
    assert network.list_modules() == []
    tab.evaluate("$('password-meter').setAttribute('scoring', 'local')")
    tab.type_text(STRONG)
    tab.expect_state("accepted")
    assert [request["password"] for request in tab.host.requests] == ["a"]


@in_chromium_only
def test_bundle_url_does_not_follow_the_endpoint_attribute(tab, network):
    tab.open_page(FORM.replace("enforce", "endpoint=/uploads/v1/strength"))
    tab.type_text("a")
    tab.expect_state("refused")
    modules = [url for url in tab.evaluate(LIST_RESOURCES) if url.endswith(".js")]
    assert all(url.startswith(f"{tab.url}/pwdist/") for url in modules)
    assert len(modules) == 1 + len(MODULE_NAMES)


@pytest.mark.parametrize(
    ("script_sources", "state"),
    [
        ("'self' 'wasm-unsafe-eval'", "accepted"),
        ("'nonce-abc' 'wasm-unsafe-eval'", "accepted"),
        ("'self'", "unavailable"),
    ],
)
def test_content_security_policy_needs_only_wasm_unsafe_eval(tab, network, script_sources, state):
    policy = f"default-src 'none'; script-src {script_sources}; connect-src 'self'"
    markup = render_markup("p", "/pwdist/widget.js", ["*"], [], "abc", scoring="local")
    response = f"<!doctype html><input id=p>{markup}", {"Content-Security-Policy": policy}
    tab.host.app.add_url_rule("/csp", "csp", lambda: response)
    tab.navigate(f"{tab.url}/csp")
    tab.evaluate("window.errors = []")
    tab.type_text(STRONG)
    tab.wait_until(f"!!document.querySelector('password-meter[data-state={state}]')")
    assert tab.host.requests == []


def test_cross_origin_service_supplies_the_bundle_of_the_endpoints_policy(
    tab, serve_wsgi, make_service
):
    policies = {"default": Policy(), "r&d 100%": Policy(min_length=20)}
    with serve_wsgi(make_service(policies=policies)) as url:
        form = FORM.replace("enforce", f"endpoint='{url}/v1/strength?policy=r%26d+100%25'")
        tab.open_page(form, f'<script src="{url}/widget.js"></script>')
        tab.type_text(STRONG)
        tab.wait_until("getStatusText().includes('fewer than 20')")
