"""The public import path of `Access`: the endpoint's rate limit, proxy and CORS settings."""

from meter.web.access import Access

__all__ = ["Access"]
