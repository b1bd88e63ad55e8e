"""The widget on a host page, in Chromium and Firefox, with a real endpoint and injected faults."""

import json
from html import escape

import flask
import pytest

from meter import Meter
from meter.adapters.flask import Pwdist
from meter.web.user_context import UserFields
from meter.web.widget import render_markup

STRONG = "vK8#qz2Lw!9xTd"
FORM = "<form><input id=p type=password><password-meter for=p enforce></password-meter></form>"


def test_input_without_id_is_found_by_name_in_same_form(tab):
    field = '<input name="user[password]" type=password value=%s>'
    meter = '<password-meter for="user[password]"></password-meter>'
    tab.open_page(f"<form>{field % STRONG}</form><form>{field % 'password'}{meter}</form>")
    tab.expect_state("refused")


def test_typing_updates_status_text_and_aria_attributes(tab):
    tab.open_page(FORM)
    assert tab.evaluate("[getMeterState(), getStatusText()]") == ["empty", ""]
    assert tab.evaluate("$('meter').labels[0].textContent") == "Password strength"
    tab.type_text("password")
    tab.expect_state("refused")
    assert Meter.default().check("password").feedback[0].message in tab.evaluate("getStatusText()")
    assert tab.evaluate("$('meter').getAttribute('aria-valuetext')") == "Very weak – not accepted"
    assert tab.evaluate("p.getAttribute('aria-describedby') == $('[role=status]').id")
    tab.fill_password(STRONG)
    tab.wait_until("getStatusText() == 'Very strong' && $('meter').value == $('meter').max")
    tab.evaluate("p.form.reset()")
    tab.wait_until("getMeterState() == 'empty' && getStatusText() == ''")


GET_DISPLAYED_LEVEL = """[
    $(".pwdist-verdict").textContent,
    $("meter").getAttribute("aria-valuetext"),
    $("meter").value,
    $("password-meter").dataset.score,
    getComputedStyle($("meter")).getPropertyValue("--bar-color").trim(),
]"""
LEVEL_COLORS = "<style>:root { --pwdist-weak: red; --pwdist-fair: orange }</style>"


@pytest.mark.parametrize(
    ("policy", "password"),
    [
        ({}, STRONG[:7]),
        ({"min_guesses": 1e40}, STRONG),
        ({"max_bytes": 12}, STRONG),
        ({"blocklist": [STRONG]}, STRONG),
    ],
    ids=["min_length", "min_guesses", "max_bytes", "blocklist"],
)
def test_refused_password_is_displayed_as_weak_at_most(tab, policy, password):
    result = tab.set_policy(policy).check(password)
    assert (result.acceptable, result.score >= 2) == (False, True)
    tab.open_page(LEVEL_COLORS + FORM)
    tab.evaluate("addEventListener('strength', (event) => window.rating = event.detail)")
    tab.fill_password(password)
    tab.wait_until(f"window.rating?.score === {result.score} && getStatusText().includes('–')")
    verdict = "Weak – not accepted"
    assert tab.evaluate(GET_DISPLAYED_LEVEL) == [verdict, verdict, 2, "1", "red"]


def test_score_2_is_displayed_as_fair_only_if_accepted(tab):
    password = STRONG[:4]
    for policy, expected in [
        ({}, ["Weak – not accepted", "Weak – not accepted", 2, "1", "red"]),
        ({"min_length": 1, "min_guesses": 1}, ["Fair", "Fair", 3, "2", "orange"]),
    ]:
        assert tab.set_policy(policy).check(password).score == 2
        tab.open_page(LEVEL_COLORS + FORM)
        tab.fill_password(password)
        tab.wait_until("$('meter').value > 0 && !!$('.pwdist-verdict')?.textContent")
        assert tab.evaluate(GET_DISPLAYED_LEVEL) == expected


def test_input_events_are_debounced_into_one_request(tab):
    tab.open_page(FORM)
    tab.evaluate(
        "[...'dragon12'].map((key) => (p.value += key, p.dispatchEvent(new Event('input'))))"
    )
    tab.expect_state("refused")
    assert tab.host.requests == [{"password": "dragon12", "user_inputs": []}]


def test_state_is_pending_until_response_arrives(tab):
    tab.open_page(FORM)
    tab.fill_password(STRONG)
    tab.expect_state("accepted")
    tab.host.fault = tab.host.block_request
    tab.fill_password("password123")
    assert tab.evaluate("[getMeterState(), getStatusText(), $('meter').value]") == [
        "pending",
        "Checking…",
        0,
    ]
    tab.wait_until(lambda: len(tab.host.requests) == 2)
    assert tab.evaluate("getMeterState() == 'pending' && p.form.checkValidity()")
    tab.host.release_event.set()
    tab.expect_state("refused")


def test_stale_response_is_discarded_if_value_changes_without_event(tab):
    tab.open_page(FORM)
    tab.evaluate("""(() => {
        const fetch = window.fetch;
        window.states = [];
        addEventListener("strength", () => states.push(getMeterState()));
        window.fetch = async (...request) => {
            const answer = await (await fetch(...request)).json();
            p.value = "password";
            return {ok: true, json: () => answer};
        };
    })()""")
    tab.fill_password(STRONG)
    tab.expect_state("refused")
    assert tab.evaluate("states") == ["pending", "refused"]


@pytest.mark.parametrize("fault", ["hang", "gateway", "login page", "rate limit"])
def test_form_is_valid_during_outage_and_widget_retries(tab, fault):
    tab.open_page(FORM)
    tab.evaluate("window.hasShortTimeouts = true")
    tab.host.fault = {
        "hang": tab.host.block_request,
        "gateway": lambda: ("<h1>Bad gateway</h1>", 502),
        "login page": lambda: {"please": "log in"},
        "rate limit": lambda: ({}, 429, {"Retry-After": "2"}),
    }[fault]
    tab.fill_password("password")
    tab.wait_until("getMeterState() == 'unavailable' && p.form.checkValidity()")
    tab.host.fault = None
    tab.evaluate("window.hasShortTimeouts = false")  # otherwise the request timeout is 250 ms
    tab.wait_until("getMeterState() == 'refused' && !p.form.checkValidity()")


def test_password_or_field_over_limit_shows_specific_message(tab):
    tab.open_page(f"<input id=email>{FORM.replace('form>', 'div>')}")
    for length in 1025, 70_000:
        tab.fill_password("x" * length)
        tab.wait_until("getStatusText() == 'This password is too long.'")
    tab.evaluate("email.value = 'k'.repeat(1025)")
    tab.fill_password(STRONG)
    tab.wait_until(
        "getMeterState() == 'refused' && getStatusText().startsWith('Another field is too long')"
    )


def test_enforce_preserves_host_custom_validity(tab):
    tab.open_page(FORM)
    tab.evaluate("p.setCustomValidity('Ours')")
    for password, state in (STRONG, "accepted"), ("password", "refused"):
        tab.fill_password(password)
        tab.expect_state(state)
        assert tab.evaluate("p.validationMessage") == "Ours"
    tab.evaluate("p.setCustomValidity('')")
    tab.wait_until("p.validationMessage && getStatusText().includes(p.validationMessage)")


IS_USER_INPUT_BY_FIELD = {
    **dict.fromkeys(
        ["username", "user[login]", "email_address", "firstName", "company_name"], True
    ),
    **dict.fromkeys(["profile-last_name", "vorname", "apellidos", "phone_number"], True),
    **dict.fromkeys(["pet", "user[bio]", "user_token", "user[password2]", "cc-name"], False),
    **dict.fromkeys(["card_name", "passenger_count", "new_password2"], False),
}


@pytest.mark.parametrize(
    ("names", "old_password_field", "container_tag"),
    [
        (None, "old_password", "form"),
        (None, "password", "form"),
        (None, "current", "form"),
        (None, "altes_passwort", "form"),
        (["pet", "*"], "currentPassword", "form"),
        (["pet"], "password_old", "div"),
    ],
)
def test_request_has_same_user_inputs_as_validator(tab, names, old_password_field, container_tag):
    form = {name: f"value {index}" for index, name in enumerate(IS_USER_INPUT_BY_FIELD)}
    form |= {"contact": "k@example.org", old_password_field: "the old one", "new_password": STRONG}
    inputs = [f'<input name="{name}" value="{value}">' for name, value in form.items()]
    user_fields, user = UserFields(names), {"email": "r@example.org", "pet": "Rex"}
    record = escape(json.dumps(user_fields.read_record_inputs(user)))
    markup = "".join(inputs).replace('name="new_password"', 'id=p name="new_password"')
    tab.open_page(
        f"""<{container_tag}>{markup}
        <input name=nick value=no disabled> <input name=nick value=no type=checkbox>
        <password-meter for=p fields="{" ".join(user_fields.names)}" user-inputs="{record}">
        </password-meter></{container_tag}> <form><input name=email value=no></form>"""
    )
    tab.expect_state("accepted")
    sent = tab.host.requests[-1]["user_inputs"]
    assert sent == user_fields.collect_context(form, user).inputs
    assert "the old one" not in sent
    assert tab.host.requests[-1]["old_password"] == "the old one"
    if names is None:
        assert {
            name: form[name] in sent for name in IS_USER_INPUT_BY_FIELD
        } == IS_USER_INPUT_BY_FIELD


def test_unnamed_fields_use_id_and_autocomplete_and_empty_fields_sends_none(tab):
    tab.open_page("""<input autocomplete=username value=kim> <input id=email value=k>
        <input type=password autocomplete=current-password value=old>
        <input id=p value=abc> <password-meter for=p></password-meter>""")
    tab.expect_state("refused")
    assert tab.host.requests == [
        {"password": "abc", "user_inputs": ["kim", "k"], "old_password": "old"}
    ]
    tab.evaluate("$('password-meter').setAttribute('fields', '')")
    tab.wait_until(lambda: tab.host.requests[-1] == {"password": "abc", "user_inputs": []})


def test_strings_override_texts_and_invalid_json_falls_back_to_english(tab):
    strings = {"label": "Stärke", "scores": ["Schwach"] * 5, "too_short": "Ab {min_length} Zeichen"}
    tab.open_page(f"""<script id=de type=application/json>{json.dumps(strings)}</script>
        <script id=bad type=application/json>{{"label": </script>
        <input id=p value=abc><password-meter for=p strings=bad></password-meter>""")
    tab.wait_until("getStatusText().startsWith('Very weak')")
    tab.evaluate("$('password-meter').setAttribute('strings', 'de')")
    tab.wait_until("$('label').textContent == 'Stärke'")
    assert tab.evaluate("getStatusText()").startswith("Schwach – not acceptedAb 8 Zeichen")


def test_locale_follows_lang_attribute(tab):
    tab.open_page(f"<div id=container lang=de-CH>{FORM}</div>")
    tab.fill_password("x9#Q")
    tab.wait_until(
        "$('label').textContent == 'Passwortstärke' && getStatusText().includes('weniger als 8')"
    )
    assert "nicht akzeptiert" in tab.evaluate("getStatusText()")
    tab.evaluate("container.lang = 'ar'")
    tab.wait_until(
        "$('label').textContent == 'قوة كلمة المرور' && getStatusText().includes('8 أحرف')"
    )
    assert tab.evaluate("getComputedStyle($('[role=status]')).direction") == "rtl"
    tab.evaluate("container.lang = 'cy'")
    tab.wait_until(
        "$('label').textContent == 'Password strength' && getStatusText().includes('fewer than 8')"
    )


def test_failed_request_for_texts_is_retried_after_first_rating(tab):
    tab.host.has_texts = False
    tab.open_page(f"<div lang=de>{FORM}</div>")
    tab.wait_until("getComputedStyle($('label')).opacity == 1")
    assert tab.evaluate("$('label').textContent") == "Password strength"
    tab.host.has_texts = True
    tab.fill_password(STRONG)
    tab.wait_until("getStatusText() == 'Sehr stark'")


def test_a_failed_request_for_texts_is_retried_without_user_input(tab):
    tab.host.has_texts = False
    tab.open_page(f"<div lang=de>{FORM}</div>")
    tab.wait_until("getComputedStyle($('label')).opacity == 1")
    tab.host.has_texts = True
    tab.wait_until("$('label').textContent == 'Passwortstärke'")


def test_a_remounted_widget_renders_no_english(tab):
    tab.open_page(f"<div lang=de>{FORM}</div>")
    tab.fill_password("a")
    tab.wait_until("$('label').textContent == 'Passwortstärke'")
    tab.host.has_texts = False
    remount = "$('password-meter').outerHTML = '<password-meter for=p></password-meter>'"
    german = Meter.default().wording("de")
    expected = [german.text("label"), german.text("pending")]
    assert tab.evaluate(f"{remount}, [$('label').textContent, getStatusText()]") == expected


def test_no_english_status_is_rendered_while_texts_load(tab):
    tab.open_page("<div lang=de id=container></div>")
    html = "<input id=p value=a><password-meter for=p></password-meter>"
    assert tab.evaluate(f"container.innerHTML = '{html}', [getMeterState(), getStatusText()]") == [
        "pending",
        "",
    ]


@pytest.mark.parametrize("language", ["en", "de"])
def test_strings_distinguish_the_old_password_from_other_user_inputs(tab, language):
    strings = {"old_password": "OLD", "user_input": "PERSONAL"}
    tab.open_page(f"""<script id=own type=application/json>{json.dumps(strings)}</script>
        <input name=old_password value="{STRONG}"><input name=username value=XiomarqVelduzko>
        <input id=p><password-meter for=p strings=own lang={language}></password-meter>""")
    for password, expected in (f"{STRONG}1", "OLD"), ("XiomarqVelduzko", "PERSONAL"):
        tab.fill_password(password)
        tab.wait_until(f"$('.pwdist-advice')?.textContent == '{expected}'")


@pytest.mark.parametrize(
    "layout",
    ["display: flex", "float: left", "display: table", "display: grid; place-items: start"],
)
def test_the_bars_width_does_not_depend_on_the_text(tab, layout):
    tab.open_page(FORM.replace("<form>", f'<form style="{layout}">'))
    empty_width = tab.evaluate("$('meter').offsetWidth")
    assert empty_width > 150
    for password, state in ("password", "refused"), (STRONG, "accepted"):
        tab.fill_password(password)
        tab.expect_state(state)
        assert tab.evaluate("$('meter').offsetWidth") == empty_width


def test_styles_apply_under_nonce_only_content_security_policy(tab):
    policy = "default-src 'none'; script-src 'nonce-abc'; connect-src 'self'"
    markup = render_markup("p", "/pwdist/widget.js", ["*"], [], "abc")
    html = f"<!doctype html><input id=p value=a>{markup}"
    tab.host.app.add_url_rule("/csp", "csp", lambda: (html, {"Content-Security-Policy": policy}))
    tab.navigate(f"{tab.url}/csp")
    tab.evaluate("window.errors = []")
    tab.wait_until("!!document.querySelector('password-meter[data-state=refused]')")
    assert tab.evaluate("document.querySelector('meter').offsetHeight") == 6


@pytest.mark.parametrize("field_names", [None, ["pin"], []])
def test_old_password_field_takes_precedence_over_name_patterns(tab, field_names):
    form = {"pin": "k@example.org", "old_password": "other", "username": "kim"}
    user_fields = UserFields(field_names, old_password_field="pin")
    inputs = "".join(f"<input name={name} value={value}>" for name, value in form.items())
    element = render_markup(
        "p", "/pwdist/widget.js", user_fields.names, [], old_password_field="pin"
    )
    tab.open_page(f"{inputs}<input id=p value=abc>{element}", script="")
    tab.expect_state("refused")
    assert tab.host.requests[-1]["old_password"] == "k@example.org"
    assert tab.host.requests[-1]["user_inputs"] == user_fields.collect_context(form).inputs


def test_invalid_endpoint_url_sets_unavailable_state(tab):
    tab.open_page(FORM.replace("enforce", "endpoint=http://["))
    tab.fill_password(STRONG)
    tab.expect_state("unavailable")


def test_layered_host_css_overrides_widget_styles(tab):
    tab.open_page(f"""{FORM}<style>:root {{ --pwdist-height: 20px }}
        @layer site {{ password-meter {{ margin: 3px }} .pwdist-bar {{ width: 50px }} }}</style>""")
    assert tab.evaluate("getComputedStyle($('password-meter')).marginTop") == "3px"
    assert tab.evaluate("[$('meter').offsetWidth, $('meter').offsetHeight]") == [50, 20]


def test_module_script_resolves_endpoint_from_its_url(tab):
    tab.open_page(FORM, '<script type=module src="/pwdist/widget.js"></script>')
    tab.fill_password(STRONG)
    tab.expect_state("accepted")


def test_cross_origin_page_requires_cors_origins(tab, serve_wsgi):
    for origins, state in ([tab.url], "accepted"), ([], "unavailable"):
        service = flask.Flask("service")
        service.config["PWDIST_CORS_ORIGINS"] = origins
        Pwdist(service)
        with serve_wsgi(service) as url:
            tab.open_page(FORM, f'<script type=module src="{url}/pwdist/widget.js"></script>')
            tab.fill_password(STRONG)
            tab.expect_state(state)


def test_the_dom_is_unchanged_until_the_hosts_input_listeners_have_run(tab, event_log_script):
    tab.open_page(FORM + event_log_script)
    for key in "ab":
        tab.type_text(key)
        assert tab.evaluate("logAtInput") == []
        tab.wait_until(
            "getMeterState() == 'refused' && log.includes('strength') && log.includes('mutation')"
        )


@pytest.mark.parametrize(
    "action",
    [
        "p.value = 'b', p.dispatchEvent(new Event('input', {bubbles: true}))",  # as autofill does
        "p.value = 'b', p.dispatchEvent(new Event('change', {bubbles: true}))",
        "p.value = 'b', $('password-meter').refresh()",
        "p.form.reset(), p.click()",
        "p.form.append($('password-meter'))",
    ],
)
def test_strength_is_never_dispatched_inside_the_hosts_task(tab, action):
    tab.open_page(FORM)
    tab.evaluate("window.events = [], addEventListener('strength', (e) => events.push(e.detail))")
    tab.fill_password("a")
    tab.wait_until("!!events.at(-1)")
    tab.evaluate(f"events = [], {action}, queueMicrotask(() => window.eventCount = events.length)")
    assert tab.evaluate("eventCount") == 0
    tab.wait_until("events.length > 0")


def test_custom_validity_is_cleared_before_host_input_listener(tab):
    tab.open_page(f"{FORM}<script>p.oninput = () => window.wasValid = p.validity.valid</script>")
    tab.type_text("a")
    tab.wait_until("!p.validity.valid")
    tab.type_text("b")
    assert tab.evaluate("wasValid")
