from meter import Meter
from meter.web.user_context import UserContext
from meter.web.validator import PasswordValidator
from meter.wording.renderer import HostLocale

STRONG = "vK8#qz2Lw!9xTd"
NAME = "Xiomarq Velduzko"


def test_refusals_match_meter_feedback():
    feedback = Meter.default().check("password1").feedback
    assert PasswordValidator().get_refusals("password1") == [
        (item.code, f"{item.message} {item.advice}", item.params) for item in feedback
    ]
    assert feedback
    assert PasswordValidator().get_refusals(STRONG) == []


def test_user_inputs_accept_none_numbers_and_single_str():
    assert not PasswordValidator().get_refusals("XiomarqVelduzko", [None, "", 7])
    assert PasswordValidator().get_refusals("XiomarqVelduzko", [None, "", 7, NAME])
    assert PasswordValidator().get_refusals("XiomarqVelduzko", NAME)
    assert not PasswordValidator().get_refusals("XiomarqVelduzko", None)


def test_input_over_limit_returns_refusal():
    assert [refusal.code for refusal in PasswordValidator().get_refusals(STRONG * 100)] == [
        "password_too_long"
    ]
    assert PasswordValidator().get_refusals(STRONG, ["k" * 2000])[0].code == "user_input_too_long"


def test_templates_are_translated_before_interpolation():
    calls = []
    locale = HostLocale("de", lambda text: calls.append(text) or f"«{text}»")
    refusals = PasswordValidator().get_refusals("x9#Q", locale=locale)
    assert any("{min_length}" in text for text in calls)
    assert any(refusal.message.startswith("«") and "8" in refusal.message for refusal in refusals)


def test_report_only_returns_no_refusals_and_logs_refusal_rate(caplog):
    validator = PasswordValidator(report_only=True)
    assert validator.tally.refusal_rate == 0
    for password in ["dragon12", STRONG, STRONG, STRONG]:
        assert validator.get_refusals(password, ["kim@example.org"]) == []
    assert (validator.tally.checked, validator.tally.refused, validator.tally.refusal_rate) == (
        4,
        1,
        0.25,
    )
    assert set(validator.tally.reasons) == {
        refusal.code for refusal in PasswordValidator().get_refusals("dragon12")
    }
    assert (
        caplog.messages[0] == "report-only: would refuse (1 of 1 refused in this process, 100.0%)"
    )
    assert caplog.messages[3] == "report-only: would accept (1 of 4 refused in this process, 25.0%)"


def test_enforcing_mode_emits_no_log_records(caplog):
    PasswordValidator().get_refusals("dragon12")
    assert not caplog.records


def test_is_current_is_called_only_if_policy_accepts_and_old_password_is_absent():
    calls = []

    def get_refusal_codes(password, old_password=None):
        refusals = PasswordValidator().get_refusals(
            password,
            UserContext([], old_password),
            None,
            lambda candidate: not calls.append(candidate),
        )
        return [refusal.code for refusal in refusals]

    assert "unchanged" not in get_refusal_codes("dragon12")
    assert get_refusal_codes(STRONG, old_password="") == []
    assert get_refusal_codes(STRONG, old_password=STRONG) == ["user_input"]
    permissive_validator = PasswordValidator(Meter.default(policy={"min_guesses": 1}))
    assert permissive_validator.get_refusals(STRONG, UserContext([], STRONG))[0].code == "unchanged"
    assert calls == []
    assert get_refusal_codes(STRONG) == ["unchanged"]


def test_check_login_ignores_report_only_and_does_not_update_tally():
    validator = PasswordValidator(report_only=True)
    assert validator.check_login("XiomarqVelduzko", {"name": NAME})
    assert validator.check_login("XiomarqVelduzko") == []
    assert validator.tally.checked == 0
