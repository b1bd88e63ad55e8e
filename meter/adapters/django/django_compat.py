"""Every use of an undocumented part of Django or Django REST framework, with its self-test.

Both call a validator with one value. The form or serializer is found on the call stack, by the
names of the methods that validate it.
"""

import inspect
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

import django
from django import forms

from meter.adapters.self_test import run_self_test

SERIALIZERS_MODULE = "rest_framework.serializers"

_VALIDATING_METHODS = frozenset({"full_clean", "run_validation"})  # form, serializer
_PROBE_DATA = {"value": "probe"}


def find_validating_form() -> tuple[Any, Mapping[str, Any]] | None:
    """Return the innermost form or serializer that is being validated and its data, or None."""
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name in _VALIDATING_METHODS:
            owner: Any = frame.f_locals.get("self")
            if isinstance(owner, forms.BaseForm):
                return owner, owner.data
            if hasattr(owner, "fields") and isinstance(data := frame.f_locals.get("data"), Mapping):
                return owner, data
        frame = frame.f_back
    return None


def get_declared_fields(form_class: Any) -> Mapping[str, Any]:
    """Return the fields that `form_class`, a form or serializer class, declares, by name."""
    name = "declared_fields" if issubclass(form_class, forms.BaseForm) else "_declared_fields"
    return getattr(form_class, name, {})


def verify_frameworks() -> None:
    """Run the self-test for Django, and for Django REST framework if it has been imported.

    Each test runs until it has passed once.

    Raises:
        IncompatibleLibraryError: A test failed. The message names the library and its version.
    """
    _verify_django()
    if SERIALIZERS_MODULE in sys.modules:
        _verify_rest_framework()


@cache
def _verify_django() -> None:
    def is_supported() -> bool:
        detected_forms = []

        class ProbeForm(forms.Form):
            value = forms.CharField(
                validators=[lambda _: detected_forms.append(find_validating_form())]
            )

            def clean(self) -> None:
                detected_forms.append(find_validating_form())

        form = ProbeForm(_PROBE_DATA)
        form.is_valid()
        return detected_forms == [(form, _PROBE_DATA)] * 2 and "value" in get_declared_fields(
            ProbeForm
        )

    run_self_test("Django", django.get_version(), is_supported)


@cache
def _verify_rest_framework() -> None:
    # Imported here since it is optional, and its import reads the settings.
    import rest_framework  # type: ignore[import-untyped]
    from rest_framework import serializers

    def is_supported() -> bool:
        detected_forms = []

        def record_form(value: Any) -> Any:
            detected_forms.append(find_validating_form())
            return value

        class InnerProbe(serializers.Serializer):  # type: ignore[misc]
            value = serializers.CharField(validators=[record_form])
            validate = staticmethod(record_form)

        class OuterProbe(serializers.Serializer):  # type: ignore[misc]
            inner = InnerProbe()

        outer = OuterProbe(data={"inner": _PROBE_DATA})
        outer.is_valid()
        expected = [(outer.fields["inner"], _PROBE_DATA)] * 2
        return detected_forms == expected and "value" in get_declared_fields(InnerProbe)

    run_self_test("Django REST framework", rest_framework.VERSION, is_supported)
