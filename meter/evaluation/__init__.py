"""Evaluation of a meter's accuracy and privacy, and comparison with other meters."""
