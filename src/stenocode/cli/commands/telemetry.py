"""steno telemetry, and steno stats."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from stenocode import orchestration
from stenocode.cli.declare import Commands, command, positive, show
from stenocode.telemetry import consent
from stenocode.text_tables import columns

_KINDS = {"suggest": "Suggestions", "complete": "Completions", "expand": "Expansions"}


def register(commands: Commands) -> None:
    group = command(commands, "telemetry", "Look after the typing events kept on this machine.", _status)
    actions = group.add_subparsers(title="actions", metavar="ACTION")
    command(actions, "status", "Say what is recorded, and where.", _status)
    command(actions, "on", "Record events.", lambda arguments: _choose(arguments, enabled=True))
    command(actions, "off", "Record nothing.", lambda arguments: _choose(arguments, enabled=False))
    context = command(
        actions,
        "context",
        "Keep the code around each request as well (off by default).",
        lambda arguments: _choose(arguments, context=arguments.choice == "on"),
    )
    context.add_argument("choice", choices=("on", "off"))
    command(actions, "ingest", "Move new events from the editors' files into the database.", _ingest)
    importer = command(actions, "import", "Add event files, Continue or Tabby logs, or CSV or Parquet tables.", _import)
    importer.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a file, or a folder of them")
    importer.add_argument("--tool", default="table", help="the tool that a table came from (default: table)")
    command(actions, "delete", "Delete every event, the database and the user id.", _delete)

    stats = command(commands, "stats", "Show keystrokes saved, accept rate and most repaired abbreviations.", _stats)
    stats.add_argument("--days", type=positive, help="only the last DAYS days")
    stats.add_argument("--everyone", action="store_true", help="include events pooled from other machines")


def _status(arguments: argparse.Namespace) -> None:
    choice = consent.current()
    recording = "on" if choice.enabled else "off (STENO_TELEMETRY)" if consent.stored().enabled else "off"
    rows = [("Telemetry", recording), ("Code context", "on" if choice.context else "off"), ("Folder", consent.folder())]
    show(arguments, dataclasses.asdict(choice) | {"folder": consent.folder()}, columns(rows))


def _choose(arguments: argparse.Namespace, **changes: bool) -> None:
    consent.save(dataclasses.replace(consent.stored(), **changes))
    _status(arguments)


def _show_tally(arguments: argparse.Namespace, tally: dict[str, Any]) -> None:
    rows = [("Added", tally["added"]), ("Already stored", tally["duplicates"])]
    rows += [("Outcome updated", tally["updated"])] if tally["updated"] else []
    rows += [(f"Rejected: {reason}", count) for reason, count in tally["rejected"].items()]
    show(arguments, tally, columns([(name, f"{count:,}") for name, count in rows]))


def _ingest(arguments: argparse.Namespace) -> None:
    orchestration.prepare()
    from stenocode.flows.telemetry import telemetry
    from stenocode.service import flow_runner

    _show_tally(arguments, flow_runner.run(telemetry))


def _import(arguments: argparse.Namespace) -> None:
    from stenocode.telemetry.importers.files import import_files

    _show_tally(arguments, import_files(arguments.files, arguments.tool))


def _delete(arguments: argparse.Namespace) -> None:
    from stenocode.telemetry.deletion import delete

    freed = delete()
    after = " Recording is still on; `steno telemetry off` stops it." if consent.current().enabled else ""
    show(arguments, {"deleted_bytes": freed}, f"Deleted all telemetry ({freed / 1e6:.1f} MB).{after}")


def _describe(figures: dict[str, Any]) -> str:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.0%}"

    if not figures["kinds"]:
        return "No typing has been recorded yet."
    rows = [("", "Shown", "Accepted", "Accept rate", "Keystrokes saved")] + [
        (_KINDS[kind], f"{n['shown']:,}", f"{n['accepted']:,}", percent(n["accept_rate"]), f"{n['keystrokes_saved']:,}")
        for kind, n in figures["kinds"].items()
    ]
    saved = (
        f"{figures['keystrokes_saved']:,} keystrokes saved. The models wrote {percent(figures['rocc'])} of the code."
    )
    repairs = [(f"  {row['abbreviation']}", row["repairs"]) for row in figures["most_repaired"]]
    return "\n\n".join([saved, columns(rows), *([f"Most repaired\n{columns(repairs)}"] if repairs else [])])


def _stats(arguments: argparse.Namespace) -> None:
    from stenocode.telemetry.stats import stats

    figures = stats(arguments.days, arguments.everyone)
    simulated = (
        f"\n\nSimulated, by the replay typist:\n{_describe(figures['simulated'])}" if figures["simulated"] else ""
    )
    show(arguments, figures, _describe(figures) + simulated)
