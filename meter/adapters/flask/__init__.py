"""The Flask adapter."""

from meter.adapters.flask.extension import Pwdist

__all__ = ["Pwdist"]
