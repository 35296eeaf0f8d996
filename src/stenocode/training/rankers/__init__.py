"""Fitting the mixer and the rankers on simulated typing."""
