"""Goodness of fit: Monte Carlo tests, likelihood ratio tests and sensitivity experiments."""
