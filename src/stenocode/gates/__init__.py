"""Trigger and filter models."""
