"""One module per group of commands. Each has register(commands) and imports its heavy libraries when it runs."""
