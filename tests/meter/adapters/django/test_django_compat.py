from importlib import import_module

import django
import pytest
from django.apps import apps
from django.contrib.auth.password_validation import validate_password
from django.core.wsgi import get_wsgi_application

from meter.adapters.django import django_compat
from meter.adapters.django.checks import METER_MIDDLEWARE
from meter.adapters.self_test import IncompatibleLibraryError

STRONG = "vK8#qz2Lw!9xTd"


@pytest.mark.parametrize(
    ("method", "library"),
    [("full_clean", f"Django {django.get_version()}"), ("run_validation", "REST framework 3")],
)
def test_failed_self_test_fails_start_up_and_validation(
    configure_django, monkeypatch, method, library
):
    configure_django(
        INSTALLED_APPS=[
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "meter.adapters.django",
        ],
        MIDDLEWARE=[METER_MIDDLEWARE],
    )
    import_module("rest_framework.serializers")
    methods = django_compat._VALIDATING_METHODS - {method}  # as if the library had renamed it
    monkeypatch.setattr(django_compat, "_VALIDATING_METHODS", methods)
    django_compat._verify_django.cache_clear()
    django_compat._verify_rest_framework.cache_clear()
    ready = apps.get_app_config("pwdist").ready
    for entry_point in ready, get_wsgi_application, lambda: validate_password(STRONG):
        with pytest.raises(IncompatibleLibraryError, match=library):
            entry_point()
