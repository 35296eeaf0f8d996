"""The steno command."""
