"""Fitting and judging the gates on telemetry."""
