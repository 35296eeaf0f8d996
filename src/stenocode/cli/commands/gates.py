"""steno gates."""

import argparse
from typing import Any

from stenocode import orchestration
from stenocode.cli.commands.corpus import source
from stenocode.cli.declare import Commands, command, positive, show
from stenocode.text_tables import columns
from stenocode.training.gates import tables


def register(commands: Commands) -> None:
    summary = "Learn from telemetry when to run the model and when to show its suggestion."
    group = commands.add_parser("gates", help=summary, description=summary)
    actions = group.add_subparsers(title="actions", metavar="ACTION", required=True)

    fit = command(actions, "fit", "Fit the trigger and filter, and serve them if they beat the plain threshold.", _fit)
    fit.add_argument("--fnr", type=_rate, default=0.1, help="share of accepted suggestions to give up (default: 0.1)")
    fit.add_argument("--per-language", action="store_true", help="hold that rate in each language")
    fit.add_argument("--source", help="stenocode, simulated, continue, tabby, or the tool of an imported table")
    fit.add_argument("--ab", action="store_true", help="serve the gate to half of the users, as an A/B test")
    fit.add_argument("--no-hybrid", action="store_true", help="skip the comparison with the hybrid model")

    report = command(actions, "report", "Show the A/B tests and the last fit.", _report)
    report.add_argument("--experiment", help="only this test")

    end = command(actions, "end-ab", "End the A/B test: adopt its gate, or drop it for the plain threshold.", _end)
    end.add_argument("choice", choices=("adopt", "drop"))

    replay = command(actions, "replay", "Have simulated typists type real files through the language server.", _replay)
    replay.add_argument("sources", nargs="+", type=source, metavar="SOURCE")
    replay.add_argument("--typists", type=positive, default=10, help="how many (default: 10)")
    replay.add_argument("--characters", type=positive, default=600, help="for each to type (default: 600)")
    replay.add_argument("--gates", choices=("none", "threshold", "champion"), default="none", help="(default: none)")
    replay.add_argument("--seed", type=int, default=0, help="another seed gives other typists and passages")


def _rate(text: str) -> float:
    if not 0 <= (rate := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) < 1:
        raise argparse.ArgumentTypeError("must be at least 0 and below 1, such as 0.05 or 5%")
    return rate


def _describe_fit(result: dict[str, Any]) -> str:
    if result["filter"] is None:
        return str(result["message"])
    hybrid = [] if "skipped" in result["hybrid"] else [columns(tables.hybrid(result["hybrid"]))]
    ending = f"{result['message']}\nReport: {result['report']}"
    return "\n\n".join([tables.scope(result), columns(tables.gates(result, intervals=False)), *hybrid, ending])


def _fit(arguments: argparse.Namespace) -> None:
    orchestration.prepare()
    from stenocode.flows.gates import gates
    from stenocode.service import flow_runner
    from stenocode.training.gates.fitting import Options

    options = Options(arguments.fnr, arguments.per_language, arguments.source, arguments.ab, not arguments.no_hybrid)
    result = flow_runner.run(gates, options)
    show(arguments, result, _describe_fit(result))


def _report(arguments: argparse.Namespace) -> None:
    from stenocode.gates.gate import Champion
    from stenocode.telemetry import ingest, store
    from stenocode.training.gates import ab_tests, report

    with store.connect() as db:
        ingest.ingest(db)
        found = ab_tests.experiments(db, arguments.experiment)
    serving, fit, html = Champion().current(), report.last_fit(), report.write_experiments(found) if found else None
    parts = [f"Gate in use: {serving.name}" + (" (on trial)" if serving.on_trial else "")]
    for test in found:
        figures = columns(tables.experiment(test["metrics"])) if test["metrics"] else "One arm has no events yet."
        parts.append(f"{tables.experiment_title(test)}\n{figures}")
    parts.append(f"Report: {html}" if html else "No A/B test has events; `steno gates fit --ab` starts one.")
    parts += [f"Last fit. {_describe_fit(fit)}"] if fit else []
    result = {"gate": serving.name, "on_trial": serving.on_trial, "experiments": found, "report": html, "fit": fit}
    show(arguments, result, "\n\n".join(parts))


def _end(arguments: argparse.Namespace) -> None:
    from stenocode.release.gate_versions import end_trial

    result = end_trial(adopt=arguments.choice == "adopt")
    show(arguments, result, f"The A/B test is over. Gate in use: {result['gate']}")


def _replay(arguments: argparse.Namespace) -> None:
    from stenocode.experiments.replay import replay

    result = replay(arguments.sources, arguments.typists, arguments.characters, arguments.gates, arguments.seed)
    typed = f"Simulated typists typed about {result['characters']:,} characters."  # They finish their lines.
    show(arguments, result, f"{typed} `steno gates fit` can now use their events.")
