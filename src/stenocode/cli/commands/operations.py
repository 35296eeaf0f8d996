"""steno serve, steno hook and steno doctor."""

import argparse
import os
from pathlib import Path

from stenocode.cli.declare import Commands, command, show
from stenocode.errors import StenoError
from stenocode.text_tables import columns


def _use_config(arguments: argparse.Namespace) -> None:
    if arguments.config:
        os.environ["STENO_CONFIG"] = str(arguments.config.resolve())  # Each flow run reads it again.


def _serve(arguments: argparse.Namespace) -> None:
    from stenocode.service import serve

    _use_config(arguments)
    serve.serve(arguments.webhook_only, arguments.webhook_host)


def _install(arguments: argparse.Namespace) -> None:
    from stenocode.service import hooks

    files = hooks.install(arguments.folder)
    show(arguments, {"hooks": files}, f"The model is now refreshed after each commit, by hooks in {files[0].parent}.")


def _uninstall(arguments: argparse.Namespace) -> None:
    from stenocode.service import hooks

    show(arguments, {"hooks": hooks.uninstall(arguments.folder)}, "Commits no longer refresh the model.")


def _run_hook(arguments: argparse.Namespace) -> None:
    from stenocode.service import hooks

    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):  # Git sets them for a hook, relative to its folder.
        os.environ.pop(name, None)
    hooks.run(arguments.folder)


def _doctor(arguments: argparse.Namespace) -> None:
    from stenocode.service import doctor

    _use_config(arguments)
    rows = doctor.examine()
    show(arguments, rows, columns([(row["level"], row["subject"], row["message"]) for row in rows]))
    if problems := dict.fromkeys(row["subject"] for row in rows if row["level"] == doctor.PROBLEM):
        raise StenoError(f"Something is wrong with: {', '.join(problems)}.")


def register(commands: Commands) -> None:
    serve = command(commands, "serve", "Run the schedules and the webhook receiver", _serve, reports=False)
    serve.add_argument("--webhook-only", action="store_true", help="leave the deployments to a Prefect worker")
    serve.add_argument("--webhook-host", metavar="ADDRESS", help="in place of the config's webhook_host")
    doctor = command(commands, "doctor", "Say what is set up and what is wrong", _doctor)
    for parser in (serve, doctor):
        parser.add_argument("--config", type=Path, metavar="FILE", help="default: steno.toml in STENO_HOME")

    summary = "Refresh a local repository's model after each commit"
    group = commands.add_parser("hook", help=summary, description=summary)
    actions = group.add_subparsers(title="actions", metavar="ACTION", required=True)
    for parser in (
        command(actions, "install", "Add the git hooks, beside any that are there", _install),
        command(actions, "uninstall", "Take them out again", _uninstall),
        command(actions, "run", "What the hooks call", _run_hook, reports=False),
    ):
        parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="default: this folder")
