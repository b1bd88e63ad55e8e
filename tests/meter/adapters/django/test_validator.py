import copy
import subprocess
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest
from babel.messages import Catalog, mofile
from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.hashers import MD5PasswordHasher
from django.core.exceptions import ValidationError
from django.db.migrations.writer import MigrationWriter
from django.urls import include, path
from django.utils import translation
from django.views.debug import ExceptionReporter

from meter import Meter, Policy
from meter.adapters.django import StrengthValidator, user_inputs, validate_form_password
from meter.adapters.django.markup import render_password_meter
from meter.feedback import MESSAGES
from pwdist.errors import SettingError

STRONG = "vK8#qz2Lw!9xTd"
OLD = "pT4$wm8Rz!3kYb"
NAME_PASSWORD = "XiomarqVelduzko"


@pytest.fixture(autouse=True)
def pwdist_urls(configure_django):
    configure_django(ROOT_URLCONF=(path("pwdist/", include("meter.adapters.django.urls")),))


def import_auth_forms():
    return import_module("django.contrib.auth.forms")  # needs the apps to be loaded


def build_sign_up_form(password, username="kim", **extra_fields):
    data = {"username": username, "password1": password, "password2": password, **extra_fields}
    return import_auth_forms().UserCreationForm(data)


def get_error_codes(form):
    return [error.code for errors in form.errors.as_data().values() for error in errors]


def test_user_creation_form_errors_have_the_feedback_codes_and_messages():
    assert build_sign_up_form(STRONG).is_valid()
    errors = build_sign_up_form("dragon1").errors.as_data()["password2"]
    feedback = Meter.default().check("dragon1", ["kim"]).feedback
    assert [error.code for error in errors] == [item.code for item in feedback]
    assert [error.messages for error in errors] == [[f"{f.message} {f.advice}"] for f in feedback]


def test_username_sibling_form_fields_and_site_words_are_user_inputs(configure_django):
    assert build_sign_up_form(NAME_PASSWORD).is_valid()
    assert not build_sign_up_form(NAME_PASSWORD, username="xiomarq.velduzko").is_valid()
    assert not build_sign_up_form(
        NAME_PASSWORD, **{"profile-full_name": "Xiomarq Velduzko"}
    ).is_valid()
    configure_django({"site_words": ["xiomarq", "velduzko"]})
    assert not build_sign_up_form(NAME_PASSWORD).is_valid()


def test_custom_username_field_is_a_user_input():
    user = SimpleNamespace(USERNAME_FIELD="handle", handle="xiomarqvelduzko", email=None)
    with pytest.raises(ValidationError):
        StrengthValidator().validate(NAME_PASSWORD, user)
    assert user_inputs(user) == ["xiomarqvelduzko"]


def test_custom_email_field_is_a_user_input():
    user = SimpleNamespace(EMAIL_FIELD="contact", contact="xiomarq.velduzko@example.org")
    with pytest.raises(ValidationError):
        StrengthValidator().validate(NAME_PASSWORD, user)
    StrengthValidator(user_attributes=["pet"]).validate(NAME_PASSWORD, user)


def test_failing_optional_user_attribute_is_logged_and_skipped(monkeypatch, caplog):
    failing_property = property(lambda user: user.groups.first().name)
    monkeypatch.setattr(import_auth_forms().User, "display_name", failing_property, raising=False)
    assert build_sign_up_form(STRONG).is_valid()
    assert "display_name raised ValueError" in caplog.text
    user = import_auth_forms().User(last_name="Xiomarq Velduzko")
    assert user_inputs(user) == ["Xiomarq Velduzko"]
    monkeypatch.setattr(import_auth_forms().User, "email", failing_property)
    with pytest.raises(ValueError, match="many-to-many"):  # a required attribute is not skipped
        user_inputs(user)


@pytest.mark.parametrize("names", [["pet"], "pet", "email, pet"])
def test_user_attributes_accepts_a_list_or_a_string(names):
    user = SimpleNamespace(pet="xiomarqvelduzko")
    with pytest.raises(ValidationError):
        StrengthValidator(user_attributes=names).validate(NAME_PASSWORD, user)


@pytest.mark.parametrize("prefix", [None, "account"])
@pytest.mark.parametrize("new", [OLD, f"{OLD}1", OLD.replace("3", "4"), OLD.swapcase(), OLD[:-1]])
def test_change_form_rejects_the_old_password_and_small_edits(make_user, new, prefix):
    def build_change_form(new):
        data = {"old_password": OLD, "new_password1": new, "new_password2": new}
        data = {f"{prefix}-{name}" if prefix else name: value for name, value in data.items()}
        return import_auth_forms().PasswordChangeForm(user, data, prefix=prefix)

    user = make_user(OLD)
    assert not build_change_form(new).is_valid()
    assert build_change_form(STRONG).is_valid()


def test_reset_form_rejects_the_current_password(make_user):
    user = make_user(OLD)
    form = import_auth_forms().SetPasswordForm(user, {"new_password1": OLD, "new_password2": OLD})
    assert get_error_codes(form) == ["unchanged"]
    user.set_password(STRONG)
    password_validation.validate_password(STRONG, user)  # a host may validate after set_password()
    user.set_password(OLD)
    with pytest.raises(ValidationError):
        password_validation.validate_password(OLD, user)


def test_unsaved_user_with_a_primary_key_is_not_hashed_or_rendered(monkeypatch):
    hash_calls = []
    monkeypatch.setattr(
        MD5PasswordHasher, "encode", lambda *arguments: hash_calls.append(arguments)
    )
    user = import_auth_forms().User(pk=7, username="typed-before", password="not a hash")
    password_validation.validate_password(STRONG, user)
    assert hash_calls == []
    assert "typed-before" not in render_password_meter(PetForm()["password"], user=user)


def test_prefixed_form_reads_its_own_old_password_field(make_user):
    data = {"a-old_password": OLD, "a-new_password1": f"{OLD}1", "a-new_password2": f"{OLD}1"}
    form = import_auth_forms().PasswordChangeForm(
        make_user(OLD), data | {"b-old_password": "other"}, prefix="a"
    )
    assert list(form.errors) == ["new_password2"]


class KeyForm(forms.Form):
    key = forms.CharField()
    new_key = forms.CharField(validators=[StrengthValidator()])


@pytest.mark.parametrize(
    "overrides", [{"options": {"old_password_field": "key"}}, {"PWDIST_OLD_PASSWORD_FIELD": "key"}]
)
def test_old_password_field_setting_applies_to_the_validator_and_the_widget(
    configure_django, overrides
):
    data = {"a-key": OLD, "a-new_key": f"{OLD}1"}
    assert KeyForm(data, prefix="a").is_valid()
    configure_django(**overrides)
    assert not KeyForm(data, prefix="a").is_valid()
    assert 'old-password-field="a-key"' in render_password_meter(KeyForm(prefix="a")["new_key"])
    assert build_sign_up_form(STRONG).is_valid()
    assert "old-password-field" not in render_password_meter(build_sign_up_form("")["password1"])


def test_unknown_old_password_field_raises_setting_error():
    class MisspelledForm(KeyForm):
        new_key = forms.CharField(validators=[StrengthValidator(old_password_field="kye")])

    data = {"key": OLD, "new_key": OLD}
    with pytest.raises(SettingError, match="'kye' is not a field of MisspelledForm"):
        MisspelledForm(data).is_valid()
    with pytest.raises(SettingError, match="'kye' is not a field of KeyForm"):
        validate_form_password(OLD, KeyForm(data), old_password_field="kye")


def test_validate_form_password_reads_no_stack_frame(monkeypatch):
    monkeypatch.setattr("inspect.currentframe", None)
    form = KeyForm({"key": OLD})
    validate_form_password(STRONG, form, old_password_field="key")
    with pytest.raises(ValidationError):
        validate_form_password(f"{OLD}1", form, old_password_field="key")


def test_validate_form_password_runs_listed_validators_and_the_unlisted_strength_validator(
    configure_django,
):
    builtin_validator = {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"}
    configure_django(AUTH_PASSWORD_VALIDATORS=[builtin_validator])
    with pytest.raises(ValidationError) as exception_info:
        validate_form_password("1234", {})
    assert {"too_short", "password_entirely_numeric"} <= {
        e.code for e in exception_info.value.error_list
    }


def test_validate_form_password_rejects_a_serializer_without_initial_data():
    from rest_framework import serializers

    with pytest.raises(SettingError, match="attrs"):
        validate_form_password(STRONG, serializers.Serializer(data=[{}], many=True).child)


@pytest.mark.parametrize("old", [{}, {"old_password": ""}, {"old_password": "wrong"}])
def test_change_form_skips_the_hash_comparison_without_the_correct_old_password(make_user, old):
    data = {"new_password1": OLD, "new_password2": OLD, **old}
    assert list(import_auth_forms().PasswordChangeForm(make_user(OLD), data).errors) == [
        "old_password"
    ]


def test_serializer_uses_the_request_user_only_with_an_old_password_field(make_user):
    from rest_framework import serializers  # reads the settings

    class Create(serializers.Serializer):
        new_password = serializers.CharField(validators=[StrengthValidator()])

    class Change(Create):
        current_password = serializers.CharField()

    context = {"request": SimpleNamespace(user=make_user(OLD))}
    assert Create(data={"new_password": NAME_PASSWORD}, context=context).is_valid()
    serializer = Change(
        data={"new_password": NAME_PASSWORD, "current_password": OLD}, context=context
    )
    assert not serializer.is_valid()
    assert not Change(data=[STRONG]).is_valid()


def test_form_uses_the_request_user_only_with_an_old_password_field(make_user):
    class Create(forms.Form):
        new_password = forms.CharField(validators=[StrengthValidator()])

    class Change(Create):
        current_password = forms.CharField()

    request = SimpleNamespace(user=make_user(OLD))
    for form_class, has_user in (Create, False), (Change, True):
        form = form_class({"new_password": NAME_PASSWORD, "current_password": OLD})
        form.request = request
        assert form.is_valid() != has_user
        assert (request.user.email in render_password_meter(form["new_password"])) == has_user


def test_outer_fields_of_a_nested_serializer_are_user_inputs():
    from rest_framework import serializers

    class Login(serializers.Serializer):
        password = serializers.CharField(validators=[StrengthValidator()])

    class Join(serializers.Serializer):
        login = Login()

    for name, is_valid in ("Kim", True), ("Xiomarq Velduzko", False):
        data = {"profile": {"name": name}, "login": {"password": NAME_PASSWORD}}
        assert Join(data=data).is_valid() == is_valid


def test_field_validator_works_without_a_user_model(configure_django):
    configure_django(INSTALLED_APPS=[])
    assert PetForm({"password": STRONG}).is_valid()


def test_overlong_password_is_a_validation_error():
    assert build_sign_up_form(STRONG * 100).has_error("password2", "password_too_long")


def test_model_and_policy_options_configure_the_meter(configure_django, tmp_path):
    Meter.default().save(tmp_path / "site.pwm")
    configure_django({"model": tmp_path / "site.pwm", "policy": "nist"})
    assert not build_sign_up_form(STRONG).is_valid()
    assert "15 characters" in password_validation.password_validators_help_texts()[0]


def test_omitted_option_falls_back_to_its_setting(configure_django):
    configure_django(PWDIST_POLICY="nist")
    assert StrengthValidator().gate.meter.policy.min_length == 15
    assert StrengthValidator(policy="default").gate.meter.policy.min_length == 8


def test_report_only_accepts_and_logs_a_weak_password(configure_django, caplog):
    configure_django({"report_only": True})
    assert build_sign_up_form("dragon12").is_valid()
    assert "would refuse" in caplog.text


class PetForm(forms.Form):
    pet = forms.CharField(required=False)
    password = forms.CharField(
        validators=[StrengthValidator(user_attributes=["pet"], message="100% no.")]
    )


def test_field_validator_uses_the_site_meter_with_its_own_fields_and_message(configure_django):
    assert PetForm({"password": NAME_PASSWORD}).is_valid()
    assert PetForm({"password": NAME_PASSWORD, "pet": NAME_PASSWORD}).errors == {
        "password": ["100% no."]
    }
    configure_django({"policy": "nist"})
    assert PetForm({"password": STRONG}).errors == {"password": ["100% no."]}


@pytest.mark.parametrize("policy", ["nist", {"min_length": 9}, Policy(blocklist=["acme"])])
def test_validator_round_trips_through_a_migration(policy):
    validator = StrengthValidator(policy=policy, site_words=["acme"], message="No.")
    code, imports = MigrationWriter.serialize(validator)
    names = {}
    exec("\n".join([*imports, f"restored = {code}"]), names)
    assert names["restored"] == validator == copy.deepcopy(validator) != StrengthValidator()
    assert names["restored"].gate.meter.policy == validator.gate.meter.policy


@pytest.fixture
def german_catalog(configure_django, tmp_path):
    """A German gettext catalog in the site's `LOCALE_PATHS`."""
    catalog = Catalog("de")
    catalog.add("xiomarqvelduzko", "zorblatiquevexmundo")
    catalog.add(MESSAGES["too_short"][0], "100% unter {min_length}.")
    (tmp_path / "de/LC_MESSAGES").mkdir(parents=True)
    with (tmp_path / "de/LC_MESSAGES/django.mo").open("wb") as file:
        mofile.write_mo(file, catalog)
    configure_django(LOCALE_PATHS=[tmp_path], LANGUAGES=[("en", "English"), ("de", "Deutsch")])


def test_site_catalog_translation_may_contain_a_percent_sign(german_catalog):
    with translation.override("de"):
        assert build_sign_up_form("x9#Q").errors["password2"][0].startswith("100% unter 8.")


def test_lazy_site_word_applies_in_every_language(german_catalog):
    validator = StrengthValidator(site_words=[translation.gettext_lazy("xiomarqvelduzko")])
    for password in NAME_PASSWORD, "ZorblatiqueVexmundo":
        with pytest.raises(ValidationError):
            validator(password)


@pytest.mark.parametrize("method", ["validate", "__call__"])
def test_exception_report_omits_the_password(monkeypatch, method):
    monkeypatch.setattr(Meter, "check", lambda _meter, password, _inputs, **_: 1 / 0)
    try:
        getattr(StrengthValidator(), method)(STRONG)
    except ZeroDivisionError:
        frames = ExceptionReporter(None, *sys.exc_info()).get_traceback_data()["frames"]
    assert len(frames) > 3
    assert STRONG not in str([frame["vars"] for frame in frames])


def test_django_adapter_imports_without_flask_or_scientific_packages():
    code = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["flask", "scipy", "numba", "duckdb", "nanoarrow"]))
        import django
        from django.conf import settings
        settings.configure(INSTALLED_APPS=["meter.adapters.django"])
        django.setup()
        from meter.adapters.django import logins, middleware, site, urls
        assert site.get_site_handler().validator.get_refusals("dragon12")
    """
    subprocess.run([sys.executable, "-c", code], check=True)
