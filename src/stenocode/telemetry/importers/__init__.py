"""Readers of other tools' completion logs."""
