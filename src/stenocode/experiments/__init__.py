"""The papers' experiments, and replays through the language server."""
