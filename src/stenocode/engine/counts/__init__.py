"""Counts of symbols in their contexts, and their mixture."""
