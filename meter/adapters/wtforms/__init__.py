"""The WTForms adapter."""

from meter.adapters.wtforms.validator import StrongPassword

__all__ = ["StrongPassword"]
