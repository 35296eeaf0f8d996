"""Git, a repository's identity, and what it ignores."""
