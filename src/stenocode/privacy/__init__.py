"""Keeping private things out of what is stored, learned and shared."""
