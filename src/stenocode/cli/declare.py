"""What command modules share: declaring a command and printing its result."""

import argparse
import json
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from stenocode import progress

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], None], reports: bool = True
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    if reports:
        parser.add_argument("--json", action="store_true", help="print only JSON on standard output")
    return parser


def show(arguments: argparse.Namespace, result: Any, text: str) -> None:
    progress.write(sys.stdout, f"{json.dumps(result, indent=1, default=str) if arguments.json else text}\n")


def positive(text: str) -> int:
    """An argparse type."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def count(text: str) -> int:
    """An argparse type that takes 0 too."""
    return 0 if text == "0" else positive(text)
