"""Submits passwords through each documented kind of form, in the project that the docs build.

test_django_docs.py runs this file in that project, and reads the JSON that it prints.
"""

import io
import json
import os

from allauth.account.forms import default_token_generator as allauth_tokens
from allauth.account.utils import user_pk_to_url_str
from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.tokens import default_token_generator
from django.core import checks, mail
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.test import Client, override_settings
from djoser.serializers import PasswordRetypeSerializer, UidAndTokenSerializer
from djoser.utils import encode_uid
from mysite.forms import ChangeForm
from rest_framework import serializers

from meter.adapters.django import StrengthValidator, validate_form_password

OLD, EMAIL, WEAK = "pT4$wm8Rz!3kYb", "xiomarq.velduzko@example.org", "dragon12"
PASSWORDS = {"old": OLD, "edit": "pT4$wm8Rz!4kYb", "email": EMAIL, "strong": "vK8#qz2Lw!9xTd"}
HEADLESS = "/headless/browser/v1"


def create_user(password=OLD):
    User.objects.all().delete()
    return User.objects.create_superuser("kim", EMAIL, password)


def post_form(url, data, user=None, *, as_json=False):
    """Return whether the submission succeeded: a redirect from a page, or 2xx from an API."""
    client = Client()
    if user:
        client.force_login(user)
    if "reset/" in url and not as_json:
        url = client.get(url).url  # the token moves into the session
    response = client.post(url, data, **({"content_type": "application/json"} if as_json else {}))
    # allauth's headless reset succeeds with 401, since it doesn't log the user in.
    accepted, refused = ((200, 201, 204, 401), 400) if as_json else ((302,), 200)
    assert response.status_code in (*accepted, refused), (url, response.status_code)
    return response.status_code != refused


def post_json(url, user=None, **data):
    return post_form(url, data, user, as_json=True)


def build_password_fields(name, password, **other_fields):
    return {f"{name}1": password, f"{name}2": password, **other_fields}


def get_token(user):
    return {"uid": encode_uid(user.pk), "token": default_token_generator.make_token(user)}


def get_allauth_key(user):
    return f"{user_pk_to_url_str(user)}-{allauth_tokens.make_token(user)}"


def submit_form(password, old_name, validator, new_name="new_password", prefix=None):
    fields = {"email": forms.EmailField(), old_name: forms.CharField()}
    fields[new_name] = forms.CharField(validators=[validator])
    data = {"email": EMAIL, old_name: OLD, new_name: password}
    data = {f"{prefix}-{name}" if prefix else name: value for name, value in data.items()}
    return type("Form", (forms.Form,), fields)(data, prefix=prefix).is_valid()


def submit_model_form(user, password):
    class Form(forms.ModelForm):
        class Meta:
            model, fields = User, ["password"]

    validators = User._meta.get_field("password").validators
    validators.append(StrengthValidator())
    try:
        return Form({"password": password}, instance=user).is_valid()
    finally:
        validators.pop()


def submit_mapping(user, password):
    try:
        validate_form_password(password, {"key": OLD}, user=user, old_password_field="key")
    except ValidationError:
        return False
    return True


class KeySerializer(serializers.Serializer):
    key = serializers.CharField()
    new_password = serializers.CharField(validators=[StrengthValidator(old_password_field="key")])


class NestedSerializer(serializers.Serializer):
    change = KeySerializer()


class ExplicitSerializer(serializers.Serializer):
    key = serializers.CharField()
    new_password = serializers.CharField()

    def validate_new_password(self, value):
        validate_form_password(value, self, old_password_field="key")
        return value


class ItemSerializer(serializers.Serializer):
    email, key, new_password = (serializers.CharField() for _ in range(3))

    def validate(self, attrs):
        validate_form_password(attrs["new_password"], attrs, old_password_field="key")
        return attrs


class ResetRetypeSerializer(PasswordRetypeSerializer, UidAndTokenSerializer):
    def validate(self, attrs):
        UidAndTokenSerializer.validate(self, attrs)
        return super().validate(attrs)


def submit_djoser_retype(user, password):
    serializer_paths = {"password_reset_confirm_retype": "django_submissions.ResetRetypeSerializer"}
    with override_settings(
        DJOSER={"PASSWORD_RESET_CONFIRM_RETYPE": True, "SERIALIZERS": serializer_paths}
    ):
        data = {"new_password": password, "re_new_password": password, **get_token(user)}
        return post_json("/auth/users/reset_password_confirm/", **data)


@override_settings(PWDIST_OLD_PASSWORD_FIELD="key")
def submit_with_setting(_user, password):
    return submit_form(password, "key", validate_password)


# Each takes the user and the new password, and returns whether it was accepted.
CHANGES = {
    "django": lambda user, password: post_form(
        "/accounts/password_change/",
        build_password_fields("new_password", password, old_password=OLD),
        user,
    ),
    "admin": lambda user, password: post_form(
        "/admin/password_change/",
        build_password_fields("new_password", password, old_password=OLD),
        user,
    ),
    "field": lambda _, password: submit_form(password, "current", StrengthValidator()),
    "field-prefix": lambda _, password: submit_form(
        password, "altes_passwort", validate_password, prefix="a"
    ),
    "field-bare": lambda _, password: submit_form(
        password, "password", validate_password, "password_new"
    ),
    "field-option": lambda _, password: submit_form(
        password, "key", StrengthValidator(old_password_field="key")
    ),
    "setting": submit_with_setting,
    "explicit-form": lambda user, password: ChangeForm(
        user, {"key": OLD, "new_key": password}
    ).is_valid(),
    "explicit-mapping": submit_mapping,
    "drf": lambda user, password: post_json(
        "/api/change", user, old_password=OLD, new_password=password
    ),
    "drf-option": lambda user, password: KeySerializer(
        user, data={"key": OLD, "new_password": password}
    ).is_valid(),
    "drf-nested": lambda user, password: NestedSerializer(
        user, data={"change": {"key": OLD, "new_password": password}}
    ).is_valid(),
    "drf-explicit": lambda user, password: ExplicitSerializer(
        user, data={"key": OLD, "new_password": password}
    ).is_valid(),
    "drf-many": lambda _, password: ItemSerializer(
        data=[{"email": EMAIL, "key": OLD, "new_password": password}], many=True
    ).is_valid(),
    "allauth": lambda user, password: post_form(
        "/allauth/password/change/",
        build_password_fields("password", password, oldpassword=OLD),
        user,
    ),
    "allauth-headless": lambda user, password: post_json(
        f"{HEADLESS}/account/password/change", user, current_password=OLD, new_password=password
    ),
    "djoser": lambda user, password: post_json(
        "/auth/users/set_password/", user, current_password=OLD, new_password=password
    ),
}
RESETS = {
    "django": lambda user, password: post_form(
        "/accounts/reset/{uid}/{token}/".format_map(get_token(user)),
        build_password_fields("new_password", password),
    ),
    "admin": lambda user, password: post_form(
        f"/admin/auth/user/{user.pk}/password/", build_password_fields("password", password), user
    ),
    "model-field": submit_model_form,
    "drf": lambda user, password: post_json(
        "/api/reset/{uid}/{token}".format_map(get_token(user)), new_password=password
    ),
    "allauth": lambda user, password: post_form(
        f"/allauth/password/reset/key/{get_allauth_key(user)}/",
        build_password_fields("password", password),
    ),
    "allauth-headless": lambda user, password: post_json(
        f"{HEADLESS}/auth/password/reset", key=get_allauth_key(user), password=password
    ),
    "djoser": lambda user, password: post_json(
        "/auth/users/reset_password_confirm/", new_password=password, **get_token(user)
    ),
    "djoser-retype": submit_djoser_retype,
}
SIGN_UPS = {
    "django": lambda _, password: post_form(
        "/sign-up/", build_password_fields("password", password, username="al", email=EMAIL)
    ),
    "drf": lambda _, password: post_json(
        "/api/sign-up", username="al", email=EMAIL, password=password
    ),
    "allauth": lambda _, password: post_form(
        "/allauth/signup/", build_password_fields("password", password, username="al", email=EMAIL)
    ),
    "allauth-headless": lambda _, password: post_json(
        f"{HEADLESS}/auth/signup", username="al", email=EMAIL, password=password
    ),
    "djoser": lambda _, password: post_json(
        "/auth/users/", username="al", email=EMAIL, password=password
    ),
}


def list_accepted(submit, has_user):
    accepted = []
    for name, password in PASSWORDS.items():
        user = create_user()
        if not has_user:
            user.delete()
        if submit(user, password):
            accepted.append(name)
    return accepted


def count_login_emails(url, login_field="username", *, as_json=False):
    create_user(WEAK)
    mail.outbox = []
    assert post_form(url, {login_field: "kim", "password": WEAK}, as_json=as_json)
    return len(mail.outbox)


def count_emails_around_headless_second_step():
    """Log in an app client, whose session is not the request's, with a code as the second step."""
    create_user(WEAK)
    mail.outbox, client, url = [], Client(), "/headless/app/v1/auth"
    with override_settings(ACCOUNT_LOGIN_BY_CODE_REQUIRED=True):
        data = {"username": "kim", "password": WEAK}
        token = client.post(f"{url}/login", data, "application/json").json()["meta"]
        (message,) = mail.outbox
        code = next(word for word in message.body.split() if word.isupper() and len(word) > 5)
        headers = {"X-Session-Token": token["session_token"]}
        client.post(f"{url}/code/confirm", {"code": code}, "application/json", headers=headers)
    return [message.subject for message in mail.outbox[1:]]


def get_check_ids():
    return [message.id for message in checks.run_checks()]


def main():
    call_command("migrate", verbosity=0)
    results = {
        action: {name: list_accepted(submit, action != "sign-up") for name, submit in table.items()}
        for action, table in {"change": CHANGES, "reset": RESETS, "sign-up": SIGN_UPS}.items()
    }
    results["login_emails"] = [
        count_login_emails("/accounts/login/"),
        count_login_emails("/allauth/login/", "login"),
        count_login_emails(f"{HEADLESS}/auth/login", as_json=True),
        count_login_emails("/auth/token/login/", as_json=True),
        count_login_emails("/drf-token", as_json=True),
    ]
    results["second_step_emails"] = count_emails_around_headless_second_step()
    results["login_page_status"] = Client().get("/accounts/login/").status_code
    results["check_ids"] = get_check_ids()
    with override_settings(DJOSER=settings.DJOSER | {"SERIALIZERS": {}}):
        results["stock_djoser_check_ids"] = get_check_ids()
        with override_settings(SILENCED_SYSTEM_CHECKS=["pwdist.E005"]):
            results["stock_djoser_reset"] = list_accepted(RESETS["djoser"], has_user=True)
    os.environ["DJANGO_SUPERUSER_PASSWORD"] = WEAK
    call_command("createsuperuser", "--noinput", username="root", email=EMAIL, stdout=io.StringIO())
    results["noinput_accepts_weak"] = User.objects.get(username="root").check_password(WEAK)
    print(json.dumps(results))
