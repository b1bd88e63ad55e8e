"""Detection of password validators that Django or Django REST framework silently ignores."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db.models import Model

from meter.adapters.django.django_compat import SERIALIZERS_MODULE, get_declared_fields
from meter.adapters.django.validator import StrengthValidator


def find_ignored_validators() -> Iterator[tuple[type, str]]:
    """Yield each imported form or serializer class with an ignored validator, and the cause."""
    for form_class in _get_subclasses(forms.BaseForm):
        for cause in _find_ignored_mixin_fields(form_class, forms.CharField):
            yield form_class, cause
    if serializers := sys.modules.get(SERIALIZERS_MODULE):
        for form_class in _get_subclasses(serializers.Serializer):
            for cause in (
                *_find_ignored_mixin_fields(form_class, serializers.CharField),
                *_find_overridden_validators(form_class),
            ):
                yield form_class, cause


def _find_ignored_mixin_fields(form_class: type, field_class: type[Any]) -> Iterator[str]:
    # The metaclass removes the fields that it collects, so any that remain are ignored.
    declared_fields = get_declared_fields(form_class)
    for base in form_class.__mro__:
        for name, value in list(vars(base).items()):
            is_field = issubclass(type(value), field_class)  # evaluates no lazy object
            if (
                is_field
                and _has_password_validator(value.validators)
                and name not in declared_fields
            ):
                yield (
                    f"The field {name!r} is ignored, with its password validator, because"
                    f" {base.__name__} is not itself a form or a serializer. Make it one."
                )


def _find_overridden_validators(serializer_class: type) -> Iterator[str]:
    meta = getattr(serializer_class, "Meta", None)
    model = getattr(meta, "model", None)
    if not (isinstance(model, type) and issubclass(model, Model)):
        return
    declared_fields = get_declared_fields(serializer_class)
    extra_kwargs = getattr(meta, "extra_kwargs", None) or {}
    validated_model_fields = {
        field.name for field in model._meta.fields if _has_password_validator(field.validators)
    }
    for name, field in declared_fields.items():
        if _has_password_validator(extra_kwargs.get(name, {}).get("validators") or ()):
            source = "Meta.extra_kwargs"
        elif (field.source or name) in validated_model_fields:
            source = "the model's field"
        else:
            continue  # reading `validators` would build a nested serializer's fields
        if not field.read_only and not _has_password_validator(field.validators):
            yield (
                f"The declared field {name!r} overrides {source}, which has a password validator."
                " Add the validator to the declared field's `validators`."
            )
    for name in sorted(validated_model_fields - declared_fields.keys()):
        validators = extra_kwargs.get(name, {}).get("validators")
        if validators is not None and not _has_password_validator(validators):
            yield (
                f"Meta.extra_kwargs replaces the validators of the model's field {name!r}. Add the"
                " password validator to that list."
            )


def _has_password_validator(validators: Iterable[object]) -> bool:
    return any(v is validate_password or isinstance(v, StrengthValidator) for v in validators)


def _get_subclasses(base: type[Any]) -> dict[type, None]:
    subclasses: dict[type, None] = {}
    for subclass in base.__subclasses__():
        subclasses |= {subclass: None} | _get_subclasses(subclass)
    return subclasses
