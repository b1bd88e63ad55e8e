"""The Django application configuration."""

from importlib import import_module

from django.apps import AppConfig
from django.core import checks

from meter.adapters.django.checks import check_setup
from meter.adapters.django.django_compat import SERIALIZERS_MODULE, verify_frameworks


class PwdistConfig(AppConfig):
    """Provides the system checks and the template tag. It has no models."""

    name = "meter.adapters.django"
    label = "pwdist"

    def ready(self) -> None:
        """Register the system checks, and run the frameworks' self-tests."""
        checks.register(check_setup, checks.Tags.security)
        if self.apps.is_installed("rest_framework"):  # type: ignore[union-attr]
            import_module(SERIALIZERS_MODULE)
        verify_frameworks()
