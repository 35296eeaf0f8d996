"""Fitting the parts of a model."""
