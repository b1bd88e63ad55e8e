"""Rank statistics: weighted Spearman for accuracy, and AUC for privacy."""

from pwdist.ranks import auc, weighted_spearman

__all__ = ["auc", "weighted_spearman"]
