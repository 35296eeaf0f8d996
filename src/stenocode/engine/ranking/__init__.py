"""From named features to calibrated probabilities."""
