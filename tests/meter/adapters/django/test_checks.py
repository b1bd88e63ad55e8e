"""The system checks, and their enforcement at server start-up."""

import gc
from contextlib import nullcontext

import pytest
from django import forms
from django.contrib.auth.password_validation import validate_password
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application
from django.db import models
from django.test.utils import isolate_apps
from django.urls import include, path

from meter.adapters.django import StrengthValidator
from meter.adapters.django.checks import METER_MIDDLEWARE
from pwdist.errors import PwdistError

STRONG, WEAK = "vK8#qz2Lw!9xTd", "dragon12"
APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
BUILTIN_VALIDATOR = {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"}
STRENGTH_VALIDATOR = {"NAME": "meter.adapters.django.StrengthValidator"}


def build_urls():
    return (path("pwdist/", include("meter.adapters.django.urls")),)


def get_check_ids():
    return sorted({item.id for item in checks.run_checks() if item.id.startswith("pwdist")})


@pytest.fixture
def django_site(configure_django):
    configure_django(
        INSTALLED_APPS=[*APPS, "meter.adapters.django"],
        ROOT_URLCONF=build_urls(),
        MIDDLEWARE=[METER_MIDDLEWARE],
    )
    yield
    gc.collect()  # the checks walk __subclasses__(), which holds a test's classes until then


@pytest.mark.parametrize(
    "overrides",
    [
        {"options": {"model": "missing.pwm"}},
        {"options": {"polcy": "nist"}},
        {"PWDIST_POLICY": {"min_length": -1}},
        {"PWDIST_RATE_LIMIT": "often"},
        {"PWDIST_OLD_PASSWORD_FIELD": ["key"]},
        {"PWDIST_SCORING": "browser"},
    ],
)
def test_invalid_settings_fail_the_system_check_and_start_up(
    django_site, configure_django, overrides
):
    assert get_check_ids() == []
    configure_django(**overrides)
    assert get_check_ids() == ["pwdist.E001"]
    with pytest.raises((PwdistError, OSError, TypeError)):
        get_wsgi_application()


def test_checks_report_validator_mismatches_and_missing_urls(configure_django):
    configure_django(INSTALLED_APPS=[*APPS, "meter.adapters.django"], ROOT_URLCONF=build_urls())
    for validators, expected in (
        ([BUILTIN_VALIDATOR], "pwdist.W001"),
        ([BUILTIN_VALIDATOR, STRENGTH_VALIDATOR], "pwdist.W002"),
    ):
        configure_django(AUTH_PASSWORD_VALIDATORS=validators)
        assert get_check_ids() == [expected]
    configure_django(ROOT_URLCONF=(), MIDDLEWARE=[METER_MIDDLEWARE])
    assert get_check_ids() == ["pwdist.E002"]


def test_misspelled_options_key_fails_at_start_up(django_site, configure_django):
    configure_django(
        AUTH_PASSWORD_VALIDATORS=[STRENGTH_VALIDATOR | {"options": {"policy": "nist"}}]
    )
    assert get_check_ids() == ["pwdist.E004"]
    with pytest.raises(ImproperlyConfigured, match="'options'"):
        get_wsgi_application()
    configure_django(SILENCED_SYSTEM_CHECKS=["pwdist.E004"])
    get_wsgi_application()


def declare_form_with_mixin(is_ignored):
    class Mixin(*([] if is_ignored else [forms.Form])):
        password = forms.CharField(validators=[validate_password])

    class Declared(Mixin, forms.Form): ...

    return Declared


def declare_serializer_with_mixin(is_ignored):
    from rest_framework import serializers

    class Mixin(*([] if is_ignored else [serializers.Serializer])):
        password = serializers.CharField(validators=[StrengthValidator()])

    class Declared(Mixin, serializers.Serializer): ...

    return Declared


def declare_model_serializer(is_declared=False, model_validators=(), **options):
    from rest_framework import serializers

    with isolate_apps("django.contrib.auth"):

        class Account(models.Model):
            password = models.CharField(max_length=99, validators=model_validators)

            class Meta:
                app_label = "auth"

    class Declared(serializers.ModelSerializer):
        if is_declared:
            password = serializers.CharField()

        class Meta:
            model, fields, extra_kwargs = Account, ["password"], {"password": options}

    return Declared


def declare_extra_kwargs(is_ignored):
    return declare_model_serializer(is_ignored, validators=[validate_password])


def declare_field_over_model(is_ignored):
    return declare_model_serializer(is_ignored, [validate_password])


def declare_extra_kwargs_over_model(is_ignored):
    options = {"validators": []} if is_ignored else {"write_only": True}
    return declare_model_serializer(False, [validate_password], **options)


@pytest.mark.parametrize("is_ignored", [True, False])
@pytest.mark.parametrize(
    "declare_class",
    [
        declare_form_with_mixin,
        declare_serializer_with_mixin,
        declare_extra_kwargs,
        declare_field_over_model,
        declare_extra_kwargs_over_model,
    ],
)
def test_ignored_validator_fails_at_start_up(django_site, declare_class, is_ignored):
    form_class = declare_class(is_ignored)
    assert form_class(data={"password": WEAK}).is_valid() == is_ignored
    assert get_check_ids() == ["pwdist.E004"] * is_ignored
    with pytest.raises(ImproperlyConfigured, match="'password'") if is_ignored else nullcontext():
        get_wsgi_application()


def test_check_does_not_build_nested_serializer_fields(django_site):
    class Inner(declare_model_serializer()):
        def get_fields(self):
            return self.context["request"].fields

    class Outer(declare_model_serializer()):
        inner = Inner()

    assert get_check_ids() == []
