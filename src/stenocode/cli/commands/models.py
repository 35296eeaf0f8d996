"""steno models: the registry."""

import argparse
from pathlib import Path
from typing import Any

from stenocode import orchestration, progress
from stenocode.bundles import local_models, naming
from stenocode.cli.commands.corpus import source
from stenocode.cli.declare import Commands, command, count, positive, show
from stenocode.errors import StenoError
from stenocode.repos import identity
from stenocode.text_tables import columns


def _list(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    rows = versions.listing()
    cells = [(r["name"], r["version"], "champion" * r["champion"], r["created"], r["declined"] or "") for r in rows]
    nothing = "No model is registered yet; run `steno personalize SOURCE` or `steno train SOURCE`."
    show(arguments, rows, columns([("NAME", "VERSION", "ALIAS", "CREATED", "NOTE"), *cells]) if rows else nothing)


def _show_champions(arguments: argparse.Namespace, folders: list[Path]) -> None:
    rows = [{"name": folder.parent.name, "version": int(folder.name), "bundle": str(folder)} for folder in folders]
    show(arguments, rows, "\n".join(f"The champion of {row['name']} is version {row['version']}." for row in rows))


def _refreshed(sources: list[str]) -> list[dict[str, Any]]:
    orchestration.prepare()
    from stenocode.flows.refresh import refresh_all
    from stenocode.service import flow_runner

    return flow_runner.run(refresh_all, sources)


def _changed(arguments: argparse.Namespace, champion: Path) -> None:
    _show_champions(arguments, [champion])
    if arguments.name == naming.BASE and not arguments.no_refresh:
        from stenocode.release import freshness

        if behind := freshness.behind_base():
            _refreshed(behind)


def _promote(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    _changed(arguments, versions.promote(arguments.name, arguments.number))


def _rollback(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    _changed(arguments, versions.rollback(arguments.name))


def _pull(arguments: argparse.Namespace) -> None:
    from stenocode.bundles import naming
    from stenocode.registry import checkup, versions
    from stenocode.release import moves

    repo, known = str(arguments.repo or Path.cwd()), moves.records()
    own = [] if arguments.names else moves.find(repo, known)[:1]
    personal = own or [record.name for record in naming.kin(identity.places(repo), known)[:1]]
    names = arguments.names or [naming.BASE, naming.GATES, *personal, *local_models.names()]
    found: list[Path] = []
    refused = []
    for name in dict.fromkeys(names):
        try:
            found += filter(None, [versions.pull(name)])
        except checkup.Unusable as error:  # The other models are still worth having.
            refused.append(str(error))
    moves.pull_records(repo, own)
    if refused or not found:
        missing = "The registry has no such champion; check MLFLOW_TRACKING_URI and `steno models list`."
        raise StenoError(" ".join(refused) or missing)
    _show_champions(arguments, found)


def _refresh(arguments: argparse.Namespace) -> None:
    from stenocode import config

    if not (sources := arguments.sources):
        from stenocode.release import freshness

        sources = [*config.load().repositories, *freshness.behind_base()]
    rows = _refreshed(sources) if sources else []
    cells = [(row["source"], row["status"], row["version"] or "") for row in rows]
    show(arguments, rows, columns([("SOURCE", "STATUS", "VERSION"), *cells]) if rows else "No model is behind.")
    if failed := [row for row in rows if row["status"] == "failed"]:
        raise StenoError(f"{len(failed)} of {len(rows)} repositories failed. {failed[0]['message']}")


def _prune(arguments: argparse.Namespace) -> None:
    from stenocode import config
    from stenocode.release import retention

    keep = config.load().keep if arguments.keep is None else arguments.keep
    rows = retention.prune(arguments.names, keep, arguments.dry_run)
    verb = "Would delete" if arguments.dry_run else "Deleted"
    lines = [f"{verb} version {row['version']} of {row['name']}." for row in rows]
    show(arguments, rows, "\n".join(lines) or "There is nothing to prune.")


def _remove(arguments: argparse.Namespace) -> None:
    from stenocode import config
    from stenocode.release import retention
    from stenocode.service import hooks

    listed = {local_models.name_for(each) for each in config.load().repositories}
    result = retention.remove(arguments.source)
    show(arguments, result, f"Removed {result['name']}, its {len(result['versions'])} versions and its stored code.")
    if result["in_base"]:
        progress.say("The base model has learned from this repository too; run `steno train` without it.")
    if Path(arguments.source).is_dir() and hooks.state(Path(arguments.source)) == "installed":
        progress.say("Run `steno hook uninstall` there as well, or the next commit will learn it again.")
    if result["name"] in listed:
        progress.say(f"Take it out of {config.path()} as well, or the next scheduled run will learn it again.")


def register(commands: Commands) -> None:
    models = command(commands, "models", "List, promote, roll back, pull, refresh and delete models", _list)
    actions = models.add_subparsers(title="actions", metavar="ACTION")
    command(actions, "list", "List every version", _list)
    promote = command(actions, "promote", "Make a version the champion, if it loads and answers", _promote)
    rollback = command(actions, "rollback", "Bring back the previous champion", _rollback)
    for parser in (promote, rollback):
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--no-refresh", action="store_true", help="leave personal models on the base they have")
    promote.add_argument("number", metavar="VERSION", type=positive)

    pull = command(actions, "pull", "Copy the registry's champions to the local model folder", _pull)
    pull.add_argument("names", metavar="NAME", nargs="*", help="default: the base, the gates, and those already here")
    pull.add_argument("--repo", metavar="SOURCE", type=source, help="and this repository's (default: this folder's)")

    refresh = command(actions, "refresh", "Bring personal models up to date, with the settings they have", _refresh)
    default = "default: those in the config file, and those built on an older base"
    refresh.add_argument("sources", metavar="SOURCE", nargs="*", type=source, help=default)

    add = command(actions, "prune", "Delete old versions that nothing needs", _prune).add_argument
    add("names", metavar="NAME", nargs="*", help="default: every model")
    keep = "the newest versions to keep of each (default: the config's, or 5). With 0, the way back goes too"
    add("--keep", type=count, metavar="N", help=keep)
    add("--dry-run", action="store_true", help="only say what would be deleted")

    remove = command(actions, "remove", "Delete all that was learned from one repository alone", _remove)
    remove.add_argument("source", metavar="SOURCE", type=source, help="the repository, or its model's name")
