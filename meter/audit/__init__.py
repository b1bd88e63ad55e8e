"""Audit password policies on a corpus: the share of accounts refused, and losses to guessing."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
