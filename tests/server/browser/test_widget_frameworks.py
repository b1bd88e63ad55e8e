"""The widget in React and Vue applications."""

import subprocess
import time
from functools import cache
from pathlib import Path

import pytest

from meter import Meter

STRONG = "vK8#qz2Lw!9xTd"
APPS = Path(__file__).with_name("apps")
ESBUILD = APPS / "node_modules/.bin/esbuild"

pytestmark = pytest.mark.skipif(
    not ESBUILD.exists(),
    reason="needs React and Vue: run `npm install` in tests/server/browser/apps",
)


@cache
def build_bundle(entry_point):
    """Return the app's development build, which logs warnings."""
    flags = ["OPTIONS_API", "PROD_DEVTOOLS", "PROD_HYDRATION_MISMATCH_DETAILS"]
    options = ["--bundle", "--jsx=automatic", *(f"--define:__VUE_{flag}__=true" for flag in flags)]
    return subprocess.check_output([ESBUILD, APPS / entry_point, *options], cwd=APPS)


def open_app(tab, entry_point, query=""):
    response = build_bundle(entry_point), {"Content-Type": "text/javascript"}
    tab.host.app.add_url_rule("/app.js", "app", lambda: response)
    tab.open_page('<div id=app></div><script src="/app.js"></script>', query=query)


def assert_state_is_rated(tab, password):
    assert tab.evaluate("[p.value, getState().password]") == [password, password]
    tab.wait_until(f"getState().score === {Meter.default().check(password).score}")
    assert tab.evaluate("[p.value, getState().password]") == [password, password]


@pytest.mark.parametrize(
    ("entry_point", "query"),
    [("strength_vue.js", ""), ("strength_react.jsx", ""), ("strength_react.jsx", "?store")],
)
def test_no_keystroke_is_lost_when_a_strength_handler_sets_state(tab, entry_point, query):
    open_app(tab, entry_point, query)
    tab.wait_until("window.getState?.().eventCount > 0")
    for key in "vK8#":
        tab.type_text(key)
        time.sleep(0.25)
        tab.wait_until(
            "getMeterState() != 'pending'"
        )  # so that the next key changes the widget's state
    assert_state_is_rated(tab, "vK8#")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # Marionette has no IME
@pytest.mark.parametrize(
    ("entry_point", "query"),
    [("strength_vue.js", ""), ("strength_vue.js", "?manual"), ("strength_react.jsx", "?store")],
)
def test_paste_and_ime_composition_are_not_lost(tab, entry_point, query):
    open_app(tab, entry_point, query)
    tab.wait_until("window.getState?.().eventCount > 0")
    tab.page.focus("#p")
    tab.page.keyboard.insert_text(STRONG)
    assert_state_is_rated(tab, STRONG)
    devtools = tab.page.context.new_cdp_session(tab.page)
    for text in "に", "にほ":
        selection = {"selectionStart": len(text), "selectionEnd": len(text)}
        devtools.send("Input.imeSetComposition", {"text": text, **selection})
        tab.wait_until(lambda: tab.host.requests[-1]["password"] != STRONG)
        tab.expect_state("accepted")
        assert tab.evaluate("p.value") == STRONG + text
    devtools.send("Input.insertText", {"text": "日本"})
    assert_state_is_rated(tab, f"{STRONG}日本")


@pytest.mark.parametrize("entry_point", ["react.jsx", "vue.js"])
def test_widget_handles_hydration_rerender_and_unmount(tab, entry_point):
    open_app(tab, entry_point)
    tab.wait_until("!!window.setState")
    is_blocked = "getMeterState() == 'refused' && !p.form.checkValidity()"
    is_described = "p.getAttribute('aria-describedby') == 'hint ' + $('[role=status]').id"

    tab.type_text("password")
    tab.wait_until(is_blocked)
    tab.evaluate(f"setState({{password: '{STRONG}'}})")
    tab.wait_until("getMeterState() == 'accepted' && p.form.checkValidity()")
    tab.evaluate("setState({password: 'dragon12'})")
    tab.wait_until(is_blocked)

    tab.evaluate("window.first = p, setState({inputKey: 1})")
    tab.wait_until(f"p != first && {is_blocked} && {is_described}")
    tab.evaluate("setState({enforce: false})")
    tab.wait_until("getMeterState() == 'refused' && p.form.checkValidity()")
    tab.evaluate("setState({enforce: true})")
    tab.wait_until(is_blocked)

    tab.evaluate("setState({hasMeter: false})")
    tab.wait_until("p.form.checkValidity() && p.getAttribute('aria-describedby') == 'hint'")
    tab.evaluate("setState({hasMeter: true})")
    tab.wait_until(f"!!$('password-meter') && {is_blocked} && {is_described}")
