"""Framework-independent web parts: request handler, validator, rate limiter and widget."""
