from importlib import import_module

import pytest
from django import forms
from django.urls import include, path

from meter.adapters.django import StrengthValidator
from meter.adapters.django.markup import add_password_meter, render_password_meter
from pwdist.errors import SettingError

OLD = "pT4$wm8Rz!3kYb"


@pytest.fixture(autouse=True)
def pwdist_urls(configure_django):
    configure_django(ROOT_URLCONF=(path("pwdist/", include("meter.adapters.django.urls")),))


def import_auth_forms():
    return import_module("django.contrib.auth.forms")  # needs the apps to be loaded


def build_sign_up_form(password, username="kim", **extra_fields):
    data = {"username": username, "password1": password, "password2": password, **extra_fields}
    return import_auth_forms().UserCreationForm(data)


class PetForm(forms.Form):
    pet = forms.CharField(required=False)
    password = forms.CharField(
        validators=[StrengthValidator(user_attributes=["pet"], message="100% no.")]
    )


def test_markup_has_the_validator_fields_and_escaped_user_inputs(make_user):
    assert 'for="id_a-password" fields="a-pet"' in render_password_meter(
        PetForm(prefix="a")["password"]
    )
    user = make_user(OLD)
    user.first_name = '"><script>'
    html = render_password_meter(
        import_auth_forms().SetPasswordForm(user)["new_password1"], enforce=True
    )
    assert user.email in html
    assert 'enforce=""' in html
    assert html.count("<script") == 1
    assert user.password not in html
    assert 'widget.js" nonce="a&quot;"' in render_password_meter(PetForm()["password"], nonce='a"')
    bound_form = build_sign_up_form("weak", username="typed-before")
    assert not bound_form.is_valid()
    assert "typed-before" not in render_password_meter(bound_form["password1"])


def test_markup_targets_the_input_name_without_auto_id():
    assert 'for="a-password"' in render_password_meter(
        PetForm(prefix="a", auto_id=False)["password"]
    )


def test_markup_for_a_non_field_raises_setting_error():
    with pytest.raises(SettingError, match="form's field"):
        render_password_meter("")


def test_markup_is_not_duplicated_after_the_middleware_adds_it():
    form = build_sign_up_form("")
    add_password_meter(form["password1"], render_password_meter)
    assert form["password1"].widget_type == "password"
    assert f"{form}{render_password_meter(form['password1'])}".count("<password-meter") == 1
    assert "<password-meter" not in str(build_sign_up_form(""))


def test_scoring_argument_overrides_the_setting(configure_django):
    field = PetForm()["password"]
    assert "scoring" not in render_password_meter(field)
    assert 'scoring="local"' in render_password_meter(field, scoring="local")
    configure_django(PWDIST_SCORING="local")
    assert 'scoring="local"' in render_password_meter(field)
    assert 'scoring="server"' in render_password_meter(field, scoring="server")


def test_local_scoring_beside_the_middlewares_widget_requires_the_setting(configure_django):
    form = build_sign_up_form("")
    add_password_meter(form["password1"], render_password_meter)
    with pytest.raises(SettingError, match="Set PWDIST_SCORING"):
        render_password_meter(form["password1"], scoring="local")
    configure_django(PWDIST_SCORING="local")
    html = f"{form}{render_password_meter(form['password1'], scoring='local')}"
    assert html.count("<password-meter") == html.count('scoring="local"') == 1
