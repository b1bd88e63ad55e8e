"""Breached passwords: a file of their hashes, and a client for a range service."""
