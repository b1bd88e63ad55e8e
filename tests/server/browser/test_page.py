"""The registration page, in Chromium against the real server."""

import pytest
from playwright.sync_api import expect

from meter import Meter

STRONG = "vK8#qz2Lw!9xTd"
MANY_REASONS = "Kim.Larsen1990"
MARKUP = '"><img src=x onerror="window.hacked=1">'
ENDPOINT = "**/v1/strength"
SMALL_VIEWPORT = {"width": 375, "height": 553}


@pytest.fixture
def page(chromium, server, disable_timeouts_script):
    with chromium.new_page(base_url=server.url, locale="en") as page:
        page.add_init_script(disable_timeouts_script)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security" in line.text and errors.append(line))
        page.goto("/")
        yield page
        assert not errors


def expect_state(page, state):
    expect(page.locator("password-meter")).to_have_attribute("data-state", state)


def submit_password(page, password):
    page.fill("#password", password)
    with page.expect_navigation() as navigation:
        page.keyboard.press("Enter")
    return navigation.value.status


@pytest.mark.parametrize(("language", "direction"), [("en", "ltr"), ("ar", "rtl")])
def test_widget_verdict_matches_submit_verdict(page, language, direction):
    wording = Meter.default().wording(language)
    page.goto(f"/?lang={language}")
    expect(page.locator(".pwdist-label")).to_have_text(wording.text("label"))
    page.fill("#password", "XiomarqVelduzko")
    expect_state(page, "accepted")
    page.fill("#name", "Xiomarq Velduzko")
    expect_state(page, "refused")
    advice = page.locator(".pwdist-advice").first.text_content()
    assert advice == wording.text("user_input")
    expect(page.locator("#pieces")).to_contain_text(wording.text("kind_user_input"))
    assert submit_password(page, "XiomarqVelduzko") == 422
    assert page.evaluate("[document.documentElement.lang, document.dir]") == [language, direction]
    expect(page.get_by_role("alert")).to_contain_text(advice)


def test_refused_password_with_high_score_is_displayed_as_weak(page, server):
    rating = server.rate_password(STRONG[:7]).json()
    assert (rating["acceptable"], rating["score"] > 2) == (False, True)
    page.fill("#password", STRONG[:7])
    expect_state(page, "refused")
    expect(page.locator(".pwdist-verdict")).to_have_text("Weak – not accepted")
    weak_color = "(bar) => getComputedStyle(bar).getPropertyValue('--pwdist-weak').trim()"
    expect(page.locator("meter")).to_have_css(
        "--bar-color", page.locator("meter").evaluate(weak_color)
    )
    expect(page.locator("meter")).to_have_js_property("value", 2)


def test_submit_outcome_is_removed_on_input(page):
    submit_password(page, STRONG)
    expect(page.locator(".outcome.accepted")).to_be_visible()
    page.fill("#password", "password")
    expect(page.locator(".pwdist-advice").first).to_be_visible()
    expect(page.locator(".outcome")).to_have_count(0)


def test_back_and_reload_do_not_resubmit_form(page):
    submit_password(page, "dragon12")
    page.goto("/healthz")
    assert page.go_back().request.method == "GET"
    submit_password(page, "dragon12")
    assert page.reload().request.method == "GET"


def test_oversized_or_rate_limited_submit_renders_page(page, serve_wsgi, make_service):
    with serve_wsgi(make_service(rate_limit="1/hour")) as url:
        page.goto(url)
        page.request.post(f"{url}/v1/strength", data={"password": "x"})
        page.fill("#name", "Kim")
        assert submit_password(page, STRONG) == 429
        expect(page.locator(".outcome.refused")).to_be_visible()
        expect(page.locator("#name")).to_have_value("Kim")
        assert submit_password(page, "x" * 70_000) == 413
        expect(page.locator(".outcome.refused")).to_be_visible()


@pytest.mark.parametrize("language", ["en", "de"])
def test_small_viewport_has_no_layout_shift_and_shows_refusal(page, language):
    page.set_viewport_size(SMALL_VIEWPORT)
    page.goto(f"/?lang={language}")
    page.fill("#name", "Kim Larsen")
    button_top = "document.querySelector('[type=submit]').offsetTop"
    top = page.evaluate(button_top)
    for password, state in (MANY_REASONS, "refused"), (STRONG, "accepted"):
        page.fill("#password", password)
        expect_state(page, state)
        assert page.evaluate(button_top) == top
    submit_password(page, MANY_REASONS)
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_page_has_no_horizontal_overflow_at_320_pixels(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.fill("#password", STRONG * 70)
    expect(page.locator("#pieces li").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320


FIND_CLIPPED_TEXT = """() => [...document.querySelectorAll("form *, aside *")].filter((element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const text = range.getBoundingClientRect();
    const card = element.closest("form, aside").getBoundingClientRect();
    return text.width && (text.left < card.left + 16 || text.right > card.right - 16);
}).map((element) => element.textContent)"""


@pytest.mark.parametrize("language", ["fi", "de", "ru", "ar"])
def test_no_text_is_clipped_at_320_pixels(page, language):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"/?lang={language}")
    for password, state in ("dragon1990", "refused"), ("vK8#qz2L", "accepted"):
        page.fill("#password", password)
        expect_state(page, state)
        expect(page.locator("#pieces li").first).to_be_visible()
        assert page.evaluate(FIND_CLIPPED_TEXT) == []


@pytest.mark.parametrize("language", ["en", "ar"])
@pytest.mark.parametrize(("password", "is_rtl"), [("مرحبا1990", True), ("dragon1990!", False)])
def test_pieces_have_the_direction_of_the_password(page, language, password, is_rtl):
    page.goto(f"/?lang={language}")
    page.fill("#password", password)
    pieces = page.locator("#pieces li")
    expect(pieces.nth(1)).to_be_visible()
    assert (pieces.first.bounding_box()["x"] > pieces.nth(1).bounding_box()["x"]) == is_rtl


@pytest.mark.parametrize("status", [None, 502])
def test_submit_during_outage_preserves_form(page, status):
    page.route("**/*", lambda route: route.fulfill(status=status) if status else route.abort())
    page.fill("#name", "Kim")
    page.fill("#password", STRONG)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not check that password")
    assert [page.input_value(field) for field in ("#name", "#password")] == ["Kim", STRONG]
    page.unroute("**/*")
    assert submit_password(page, STRONG) == 200


def test_outage_notice_outlasts_a_local_rating(page):
    page.goto("/?scoring=local")
    page.fill("#password", STRONG)
    expect_state(page, "accepted")
    page.route("**/*", lambda route: route.abort())
    page.keyboard.press("Enter")
    expect(page.locator(".pwdist-advice")).to_have_text(
        Meter.default().wording().text("unconfirmed")
    )
    page.evaluate("new Promise((resolve) => setTimeout(resolve))")  # after the `strength` event
    assert page.locator(".outcome.refused").count() == 1


def test_markup_in_input_and_response_is_escaped(page):
    rating = Meter.default().check("password").to_dict()
    rating["feedback"][0]["message"] = rating["spans"][0]["kind"] = MARKUP
    page.route(ENDPOINT, lambda route: route.fulfill(json=rating))
    page.click("#reveal")
    page.fill("#name", MARKUP)
    page.fill("#password", f"<img>{STRONG}")
    expect(page.get_by_role("status")).to_contain_text(MARKUP)
    expect(page.locator("#pieces")).to_contain_text("<img>")
    assert page.locator("main img").count() == 0
    page.click("[type=submit]")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    expect(page.locator("#name")).to_have_value(MARKUP)
    assert page.locator("main img").count() == 0


def test_segments_are_masked_unless_password_is_revealed(page):
    page.fill("#password", "🔑dragon1990")
    pieces = page.locator("#pieces code")
    expect(pieces.first).to_contain_text("•")
    assert "".join(pieces.all_text_contents()) == "•" * 11
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "".join(pieces.all_text_contents()) == "🔑dragon1990"


def test_feedback_language_follows_accept_language(server):
    response = server.rate_password("x9#Q", headers={"Accept-Language": "cy, de;q=0.8"})
    assert response.json()["feedback"][0]["message"] == "Es hat weniger als 8 Zeichen."


def test_form_works_without_javascript_and_url_has_no_query(chromium, server):
    with chromium.new_page(java_script_enabled=False, locale="de-AT") as page:
        page.goto(server.url)
        for password, outcome in ("dragon12", "abgelehnt"), (STRONG, "akzeptiert"):
            submit_password(page, password)
            expect(page.get_by_role("alert")).to_contain_text(outcome)
            assert page.url == server.url


def test_local_scoring_page_posts_the_password_only_on_blur(page):
    bodies = []
    page.on("request", lambda request: request.post_data and bodies.append(request.post_data_json))
    page.get_by_role("link", name="In the browser").click()
    expect(page.locator("nav [aria-current]")).to_have_text("In the browser")
    page.locator("#password").press_sequentially("dragon1990")
    expect(page.locator("#pieces")).to_contain_text("year")
    page.fill("#password", STRONG)
    expect_state(page, "accepted")
    assert bodies == []
    with page.expect_response(ENDPOINT):
        page.keyboard.press("Tab")
    assert [body["password"] for body in bodies] == [STRONG]
    assert submit_password(page, STRONG) == 200
    expect(page.locator("password-meter")).to_have_attribute("scoring", "local")
