"""Passwords as edits of popular ones: matching, shortest scripts, and a table of edits."""
