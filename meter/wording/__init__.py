"""The messages for a site's users: English texts, translations and their renderer."""

from meter.wording.texts import TEXTS

__all__ = ["TEXTS"]
