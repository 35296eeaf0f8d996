"""The searches behind expand, complete and suggest."""
