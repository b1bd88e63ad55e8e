import pickle

import babel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meter import InputError, Meter, Policy
from meter.feedback import MESSAGES
from meter.wording.catalogue import list_shipped_languages
from meter.wording.renderer import HostLocale
from meter.zxcvbn import zxcvbn
from pwdist.errors import SettingError

METER = Meter.default()
OLD, OLD_EDITED = "pT4$wm8Rz!3kYb", "pT4$wm8Rz!4kYb"


def create_meter_with_messages(messages):
    return METER.with_policy({"messages": messages})


def test_locale_changes_only_feedback_texts():
    english, german = METER.check("x9#Q"), METER.check("x9#Q", locale="de")
    assert english.feedback[0].message == "It has fewer than 8 characters."
    assert german.feedback[0].message == "Es hat weniger als 8 Zeichen."
    assert german.to_dict()["feedback"] == [item.to_dict() for item in german.feedback]
    assert german.to_dict() | {"feedback": 0} == english.to_dict() | {"feedback": 0}
    assert zxcvbn("x9#Q", locale="de")["feedback"]["warning"] == german.feedback[0].message
    assert pickle.loads(pickle.dumps(german)) == german


@pytest.mark.parametrize(
    ("locale", "language"),
    [
        *[
            (locale, "de")
            for locale in ("DE", "de-CH", "de_AT.UTF-8", "de_DE@euro", babel.Locale("de"))
        ],
        *[(locale, "zh-Hant") for locale in ("zh-TW", "zh-hant", "zh_Hant_HK", "zh-HK")],
        *[(locale, "zh-Hans") for locale in ("zh", "zh-CN", "zh-hans", "zh-Hans-HK")],
        ("no", "nb"),
        ("pt-br", "pt"),
        ("cy, fr;q=0.5, ja;q=0.8", "ja"),
        ("en-GB,de;q=0.9", "en"),
        ("de;q=0, *", "en"),
        ("de;q=x, fr", "fr"),
        *[(locale, "en") for locale in (None, "", "cy", "C", "../de", "-" * 10_000)],
    ],
    ids=lambda value: str(value)[:24],
)
def test_locale_negotiation_selects_best_language(locale, language):
    assert METER.wording(locale).language == language


@settings(max_examples=200, derandomize=True)
@given(st.text() | st.text("dezh-_,;q=.01 *"))
def test_arbitrary_header_resolves_to_shipped_language(header):
    assert METER.wording(header).language in list_shipped_languages()


def test_count_selects_plural_form():
    def get_first_message(length, locale):
        meter = METER.with_policy({"min_length": length})
        return meter.check("", locale=locale).feedback[0].message

    assert get_first_message(1, None) == "It has fewer than 1 character."
    assert [get_first_message(n, "pl").split()[-1] for n in (1, 12, 22)] == [
        "znak.",
        "znaków.",
        "znaki.",
    ]


def test_old_password_message_is_used_only_if_old_password_matches():
    def get_first_message(password, *inputs, **options):
        first = METER.check(password, inputs, **options).feedback[0]
        assert first.code == "user_input"
        return first.message

    assert "your name, your email" in get_first_message("XiomarqVelduzko", "Xiomarq Velduzko")
    assert "your name" in get_first_message("XiomarqVelduzko", "Xiomarq Velduzko", old_password=OLD)
    assert (
        get_first_message(OLD_EDITED, "Kim", old_password=OLD)
        == "It is based on your earlier password."
    )
    assert "bisherigen Passwort" in get_first_message(OLD_EDITED, old_password=OLD, locale="de")


def test_old_password_counts_toward_user_input_limit():
    user_inputs = [OLD, *map(str, range(63))]
    result = METER.check(OLD_EDITED, user_inputs, old_password=OLD)
    assert result.guesses_log10 == METER.check(OLD_EDITED, user_inputs).guesses_log10
    for inputs in [*user_inputs[1:], "one more"], "a string":
        with pytest.raises(InputError):
            METER.check(OLD_EDITED, inputs, old_password=OLD)


def test_override_applies_only_to_its_language():
    meter = create_meter_with_messages(
        {
            "*": {"blocklisted": "Nein!", "label": "PW"},
            "en": {"too_short": ["Under {min_length}.", "Add {some more}."]},
            "de": {"too_short": "Ab {min_length} Zeichen.", "label": "Stärke"},
            "de_ch": {"label": "Stärki"},
            "cy": {"label": "Cryfder"},
            "zh-Hans": {"label": "强度"},
        }
    )

    def render_texts(locale):
        reason = meter.check("x9#Q", locale=locale).feedback[0]
        return reason.message, reason.advice, meter.wording(locale).text("label")

    assert render_texts(None) == ("Under 8.", "Add {some more}.", "PW")
    assert render_texts("de-AT") == ("Ab 8 Zeichen.", "", "Stärke")
    assert render_texts("de-CH") == ("Ab 8 Zeichen.", "", "Stärki")
    assert render_texts("cy, de;q=0.5") == ("Under 8.", "Add {some more}.", "Cryfder")
    assert render_texts("zh-TW") == (
        *METER.wording("zh-TW").render_parts("too_short", {"min_length": 8}),
        "PW",
    )
    assert pickle.loads(pickle.dumps(meter)).wording("fr").text("blocklisted") == "Nein!"


def test_precedence_is_override_then_host_gettext_then_catalogue():
    site_translations = {
        MESSAGES["year"][0]: "Kein Jahr.",
        MESSAGES["date"][0]: "Kein Datum.",
        "Fair": "Messe",
    }
    locale = HostLocale("de", lambda text: site_translations.get(text, text))
    wording = create_meter_with_messages({"de": {"date": "Ohne Datum."}}).wording(locale)
    assert wording.render_parts("year", {}) == (
        "Kein Jahr.",
        METER.wording("de").render_parts("year", {})[1],
    )
    assert wording.text("date") == "Ohne Datum."
    assert wording.render_parts("scores", {})[2] == "Mittel"


def test_overrides_load_from_policy_file(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text('[messages.de]\ntoo_short = "Länger, bitte."', "utf-8")
    assert METER.with_policy(path).check("", locale="de").feedback[0].message == "Länger, bitte."


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ({"too_short": "Zu kurz."}, "by language"),
        ({"German": {}}, "German"),
        ({"de": {"to_short": "x"}}, "to_short"),
        ({"de": {"too_short": "Ab {length}"}}, "{length}"),
        ({"de": {"scores": ["Schwach"]}}, "5 texts"),
        ({"de": {"label": 7}}, "a text"),
        ({"de": {"too_short": ""}}, "a text"),
    ],
)
def test_invalid_override_raises_setting_error(messages, cause):
    with pytest.raises(SettingError, match=cause):
        Policy(messages=messages)
