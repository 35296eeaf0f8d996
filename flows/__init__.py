"""Prefect flows. They only order tasks."""
