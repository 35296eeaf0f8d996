"""`python -m stenocode` is the steno command."""

from stenocode.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
