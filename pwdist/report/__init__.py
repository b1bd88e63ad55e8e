"""Presentation of results: tables, plots, CSV curves and HTML pages."""
