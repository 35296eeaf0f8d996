"""Running unattended: the config file, `steno serve`, git hooks and `steno doctor`."""
