"""The Pydantic adapter."""

from meter.adapters.pydantic.validator import Strong, StrongPassword

__all__ = ["Strong", "StrongPassword"]
