"""Builds models: the default one from public lists, and a site's from its corpus."""
