"""steno models: the registry."""

import argparse
from pathlib import Path

from stenocode.cli.commands.corpus import source
from stenocode.cli.declare import Commands, columns, command, positive, show
from stenocode.errors import StenoError


def _list(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    rows = versions.listing()
    cells = [(row["name"], row["version"], "champion" * row["champion"], row["created"]) for row in rows]
    nothing = "No model is registered yet; run `steno personalize SOURCE` or `steno train SOURCE`."
    show(arguments, rows, columns([("NAME", "VERSION", "ALIAS", "CREATED"), *cells]) if rows else nothing)


def _show_champions(arguments: argparse.Namespace, folders: list[Path]) -> None:
    rows = [{"name": folder.parent.name, "version": int(folder.name), "bundle": str(folder)} for folder in folders]
    show(arguments, rows, "\n".join(f"The champion of {row['name']} is version {row['version']}." for row in rows))


def _promote(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    _show_champions(arguments, [versions.promote(arguments.name, arguments.number)])


def _rollback(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    _show_champions(arguments, [versions.rollback(arguments.name)])


def _pull(arguments: argparse.Namespace) -> None:
    from stenocode.registry import shelf, versions

    names = arguments.names or [shelf.BASE, "steno-gates", shelf.name_for(arguments.repo or Path.cwd()), *shelf.names()]
    if not (found := [folder for name in dict.fromkeys(names) if (folder := versions.pull(name))]):
        raise StenoError("The registry has no such champion; check MLFLOW_TRACKING_URI and `steno models list`.")
    _show_champions(arguments, found)


def register(commands: Commands) -> None:
    models = command(commands, "models", "List, promote, roll back and pull model versions", _list)
    actions = models.add_subparsers(title="actions", metavar="ACTION")
    command(actions, "list", "List every version", _list)
    promote = command(actions, "promote", "Make a version the champion", _promote)
    promote.add_argument("name", metavar="NAME")
    promote.add_argument("number", metavar="VERSION", type=positive)
    command(actions, "rollback", "Bring back the previous champion", _rollback).add_argument("name", metavar="NAME")
    pull = command(actions, "pull", "Copy the registry's champions to the local model folder", _pull)
    pull.add_argument("names", metavar="NAME", nargs="*", help="default: the base, the gates, and those already here")
    pull.add_argument("--repo", metavar="SOURCE", type=source, help="and this repository's (default: this folder's)")
