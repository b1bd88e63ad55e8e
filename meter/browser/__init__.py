"""Scoring in the browser."""
