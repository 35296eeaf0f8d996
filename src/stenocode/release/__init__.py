"""Building a model in stages, and deciding what becomes of each version."""
