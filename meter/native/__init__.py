"""Runs kernels, which are ordinary Python classes, as machine code made with the package.

docs/development.md says what a kernel may do.
"""
