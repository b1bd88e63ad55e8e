import pytest

from meter import Meter, Policy
from meter.browser.bundle import build_messages_module
from meter.wording.catalogue import list_shipped_languages
from meter.wording.renderer import HostLocale
from pwdist.errors import SettingError

MESSAGES = {
    "pt-BR": {"too_short": "Use {min_length} ou mais.</script>"},
    "eo": {"common_password": ["Tro ofta.", "Elektu alian."]},
    "*": {"old_password": "Not that one again."},
}


def test_every_language_and_locale_form_matches_the_server(
    create_compact_meter, assert_equal_results
):
    languages = [*sorted(list_shipped_languages()), "eo"]
    locales = [
        *languages,
        *("pt-br", "pt-PT", "de_CH.UTF-8", "zh", "zh-TW", "zh-Hant-HK", "no", "iw", "xx", "", "*"),
        *("xx, fr;q=0.5, de;Q=0.9", "de;q=0, sv", "constructor", "__proto__", "x" * 300 + ",de"),
    ]
    requests = [
        (password, {"locale": locale, "oldPassword": "Brenvik-7"})
        for locale in locales
        for password in ("dragon", "Brenvik-8")
    ]
    meter = create_compact_meter(policy={"messages": MESSAGES, "min_length": 22})
    results = assert_equal_results(meter, requests, languages)
    assert len({result["feedback"][0]["message"] for result in results}) >= len(languages) - 1


def test_absent_language_falls_back_to_the_next_and_then_english(default_meter, check_in_node):
    expected_languages = {"fr": "en", "fr, de;q=0.1": "de", "zh-TW": "en", "zh-CN": "zh-Hans"}
    requests = [("a", {"locale": locale}) for locale in expected_languages]
    results = check_in_node(default_meter.build_bundle(["de-AT", "zh"]), requests)
    assert [result["feedback"][0]["message"] for result in results] == [
        default_meter.check("a", locale=language).feedback[0].message
        for language in expected_languages.values()
    ]


def test_default_language_and_the_hosts_translations_apply(default_meter, check_in_node):
    locale = HostLocale("de", lambda text: text.replace("commonly used", "häufig"))
    bundle = default_meter.build_bundle()
    bundle["messages.js"] = build_messages_module(Policy(), [locale], "de")
    [result] = check_in_node(bundle, [("password", {})])
    assert (
        result["feedback"] == default_meter.check("password", locale=locale).to_dict()["feedback"]
    )
    assert "häufig" in result["feedback"][0]["message"]


@pytest.mark.parametrize("locale", ["xx", "german", ""])
def test_unavailable_language_is_an_error(locale):
    with pytest.raises(SettingError, match=r"locale must be one of .*de, "):
        Meter.default().build_bundle([locale])
