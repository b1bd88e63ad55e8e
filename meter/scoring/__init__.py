"""Computes a password's guess number. See docs/development.md for the rules of kernel code."""
