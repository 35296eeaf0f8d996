"""Counts, backbone, ranker and decoding: all that an editor needs."""
