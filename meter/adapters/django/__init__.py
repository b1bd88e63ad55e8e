"""The policy for Django: a validator for `AUTH_PASSWORD_VALIDATORS`, or for one field."""

from pwdist.errors import require_extra

with require_extra("django"):
    from meter.adapters.django.validator import (
        StrengthValidator,
        user_inputs,
        validate_form_password,
    )

__all__ = ["StrengthValidator", "user_inputs", "validate_form_password"]
