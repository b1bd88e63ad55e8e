"""Fitting laws to a spectrum, and choosing among them."""
