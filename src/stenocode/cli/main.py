"""Parse the command line, run the command, and turn the user's mistakes into one sentence."""

import argparse
import importlib
import io
import pkgutil
import sys

import stenocode
from stenocode import layout, progress
from stenocode.cli import commands
from stenocode.errors import StenoError


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="steno", description=stenocode.__doc__)
    root.add_argument("--version", action="version", version=f"steno {stenocode.__version__}")
    subparsers = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    return root


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal's encoding may lack a letter of the code.
    try:
        arguments = parser().parse_args(argv)
    finally:
        progress.write(sys.stdout, "")  # The help is still in the buffer.
    layout.protect()
    try:
        arguments.run(arguments)
    except (StenoError, OSError) as error:
        progress.write(sys.stderr, f"steno: {error}\n")
        return 1
    except KeyboardInterrupt:
        progress.write(sys.stderr, "steno: interrupted.\n")
        return 130
    return 0
