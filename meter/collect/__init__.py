"""Count a site's passwords at login, for a site that stores only salted hashes."""

import lazy_loader

# Imports are lazy, so that `meter.collect.strengths` does not need SQLAlchemy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
