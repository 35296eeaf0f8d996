"""A simulated typist in real editors."""
