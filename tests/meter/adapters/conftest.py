import pytest
from django.test import override_settings


@pytest.fixture
def configure_django(django_project, request):
    """A function that overrides Django's settings and the validator's `options` for one test."""

    def apply_overrides(options=None, **other_settings):
        validator = {"NAME": "meter.adapters.django.StrengthValidator", "OPTIONS": options or {}}
        overridden = override_settings(
            **{"AUTH_PASSWORD_VALIDATORS": [validator], **other_settings}
        )
        overridden.enable()
        request.addfinalizer(overridden.disable)

    return apply_overrides


@pytest.fixture
def make_user(django_project):
    """A function that saves a Django user with the given password, for one test."""
    from django.contrib.auth.models import User  # needs the apps to be loaded

    yield lambda password: User.objects.create_user("kim", "xiomarq.velduzko@example.org", password)
    User.objects.all().delete()
