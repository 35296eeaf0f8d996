"""Expansion as the rankers of format 1 bundles were fitted to it. It is frozen, to keep their answers."""
