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

_MODEL = "a model's name, or its repository"


def _names(given: list[str]) -> list[str]:
    from stenocode.release import moves

    return list(map(moves.model_of, given))


def _list(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions
    from stenocode.release import overview

    rows = versions.listing(names := _names(arguments.models))
    if unknown := set(names) - {row["name"] for row in rows}:
        raise StenoError(f"There is no model named {min(unknown)}; `steno models list` shows the names.")
    show(arguments, rows, overview.text(rows))


def _report(arguments: argparse.Namespace) -> None:
    from stenocode.release import overview

    page = overview.write()
    show(arguments, {"report": str(page)}, f"Report: {page}")


def _compare(arguments: argparse.Namespace) -> None:
    from stenocode.release import side_by_side

    [name], numbers = _names([arguments.model]), (arguments.first, arguments.second)
    result = side_by_side.compare(name, numbers, arguments.on, arguments.lines)
    show(arguments, result, side_by_side.text(result))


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
    if champion.parent.name == naming.BASE and not arguments.no_refresh:
        from stenocode.release import freshness

        if behind := freshness.behind_base():
            _refreshed(behind)


def _promote(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    _changed(arguments, versions.promote(_names([arguments.model])[0], arguments.number))


def _rollback(arguments: argparse.Namespace) -> None:
    from stenocode.registry import versions

    _changed(arguments, versions.rollback(_names([arguments.model])[0]))


def _hold(arguments: argparse.Namespace) -> None:
    from stenocode.release import holds

    number = holds.hold(name := _names([arguments.model])[0])
    text = f"{name} stays at version {number} until `steno models release {name}`. New versions are still registered."
    show(arguments, {"name": name, "version": number, "on_hold": True}, text)


def _release(arguments: argparse.Namespace) -> None:
    from stenocode.release import holds

    _changed(arguments, holds.release(_names([arguments.model])[0]))


def _pull(arguments: argparse.Namespace) -> None:
    from stenocode.registry import checkup, versions
    from stenocode.release import moves

    repo, known = str(arguments.repo or Path.cwd()), moves.records()
    own = [] if arguments.models else moves.find(repo, known)[:1]
    personal = own or [record.name for record in naming.kin(identity.places(repo), known)[:1]]
    names = (asked := _names(arguments.models)) or [naming.BASE, naming.GATES, *personal, *local_models.names()]
    found: list[Path] = []
    refused = []
    for name in dict.fromkeys(names):
        try:
            found += filter(None, [versions.pull(name)])
        except checkup.Unusable as error:  # The other models are still worth having.
            refused.append(str(error))
    moves.pull_records(repo, own)
    for given, name in zip(arguments.models, asked, strict=True):
        if given != name:
            moves.pull_records(given, [name])
    if refused or not found:
        missing = "The registry has no such champion; check MLFLOW_TRACKING_URI and `steno models list`."
        raise StenoError(" ".join(refused) or missing)
    _show_champions(arguments, found)


def _refresh(arguments: argparse.Namespace) -> None:
    from stenocode import config
    from stenocode.release import freshness, moves

    if not (sources := list(map(moves.source_of, arguments.sources))):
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
    rows = retention.prune(_names(arguments.models), keep, arguments.dry_run)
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
    models = command(commands, "models", "List, compare, promote, hold, pull, refresh and delete models", _list)
    models.set_defaults(models=[])
    actions = models.add_subparsers(title="actions", metavar="ACTION")
    listing = command(actions, "list", "List versions, with their sources and figures", _list)
    listing.add_argument("models", metavar="MODEL", nargs="*", type=source, help=f"{_MODEL} (default: all)")
    command(actions, "report", "Write one page across all repositories", _report)

    add = command(actions, "compare", "Put the same cases to two versions", _compare).add_argument
    add("model", metavar="MODEL", type=source, help=_MODEL)
    add("first", metavar="A", type=positive, help="a version")
    add("second", metavar="B", type=positive, help="another version")
    add("--on", metavar="SOURCE", action="append", default=[], type=source, help="the code (default: the model's own)")
    add("--lines", type=positive, default=150, metavar="N", help="and as many completions (default: %(default)s)")

    promote = command(actions, "promote", "Make a version the champion, if it loads and answers", _promote)
    rollback = command(actions, "rollback", "Bring back the previous champion", _rollback)
    hold = command(actions, "hold", "Keep the champion, whatever is built, until it is released", _hold)
    release = command(actions, "release", "End a hold, and promote the newest version that waited", _release)
    for parser in (promote, rollback, hold, release):
        parser.add_argument("model", metavar="MODEL", type=source, help=_MODEL)
    for parser in (promote, rollback, release):
        parser.add_argument("--no-refresh", action="store_true", help="leave personal models on the base they have")
    promote.add_argument("number", metavar="VERSION", type=positive)

    pull = command(actions, "pull", "Copy the registry's champions to the local model folder", _pull)
    default = "default: the base, the gates, and those already here"
    pull.add_argument("models", metavar="MODEL", nargs="*", type=source, help=f"{_MODEL} ({default})")
    pull.add_argument("--repo", metavar="SOURCE", type=source, help="and this repository's (default: this folder's)")

    refresh = command(actions, "refresh", "Bring personal models up to date, with the settings they have", _refresh)
    default = "default: those in the config file, and those built on an older base"
    refresh.add_argument("sources", metavar="MODEL", nargs="*", type=source, help=f"{_MODEL} ({default})")

    add = command(actions, "prune", "Delete old versions that nothing needs", _prune).add_argument
    add("models", metavar="MODEL", nargs="*", type=source, help=f"{_MODEL} (default: all)")
    keep = "the newest versions to keep of each (default: the config's, or 5). With 0, the way back goes too"
    add("--keep", type=count, metavar="N", help=keep)
    add("--dry-run", action="store_true", help="only say what would be deleted")

    remove = command(actions, "remove", "Delete all that was learned from one repository alone", _remove)
    remove.add_argument("source", metavar="MODEL", type=source, help=_MODEL)
