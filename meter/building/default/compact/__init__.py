"""Derives the compact public model from the default model."""
