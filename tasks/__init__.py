"""Thin Prefect wrappers around the package's functions."""
