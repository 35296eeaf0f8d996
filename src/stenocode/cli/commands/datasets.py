"""steno datasets."""

import argparse
from pathlib import Path

from stenocode import orchestration
from stenocode.cli.commands.build import add_set_options, set_rule
from stenocode.cli.commands.corpus import add_sources, sources_from
from stenocode.cli.declare import Commands, command, positive, show
from stenocode.datasets.export.request import OF_CODE, TELEMETRY, Request
from stenocode.text_tables import columns


def _export(arguments: argparse.Namespace) -> None:
    (sources, crawl), rule = sources_from(arguments), set_rule(arguments)
    names = [name for name in OF_CODE if name in (arguments.only or OF_CODE)] + [TELEMETRY] * arguments.with_telemetry
    request = Request(tuple(names), arguments.lines_per_file, arguments.events_per_file, arguments.permissive)
    orchestration.prepare()
    from stenocode.datasets.export import card
    from stenocode.flows.datasets import export_datasets
    from stenocode.service import flow_runner

    result = flow_runner.run(export_datasets, sources, arguments.out, crawl, request, rule, arguments.scheduler)
    rows = card.counts(result)
    lines = [columns([("DATASET", "TRAIN", "TEST"), *rows]), "", *result["warnings"], f"Digest: {result['digest']}"]
    show(arguments, result, "\n".join([*lines, f"Card: {Path(result['folder'], 'README.md')}"]))


def register(commands: Commands) -> None:
    summary = "Make datasets of code for other tools"
    group = commands.add_parser("datasets", help=summary, description=summary)
    actions = group.add_subparsers(title="actions", metavar="ACTION", required=True)
    export = command(actions, "export", "Write abbreviations, substitutions and completions as Parquet", _export)
    add_sources(export)
    add = export.add_argument
    add("--out", metavar="DIR", type=Path, required=True, help="the folder; an earlier export in it is replaced")
    add("--only", action="append", choices=OF_CODE, help="write this dataset, and not the others")
    add("--lines-per-file", type=positive, metavar="N", help="abbreviate at most N lines of a file (default: all)")
    events = "take at most N completions from a file (default: %(default)s)"
    add("--events-per-file", type=positive, default=Request.events_per_file, metavar="N", help=events)
    add("--permissive", action="store_true", help="leave out repositories that have no permissive licence")
    add("--with-telemetry", action="store_true", help="add your editors' events, without code, ids or dates")
    add_set_options(export)
