"""steno train, steno personalize and steno evaluate."""

import argparse
import math
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stenocode import extras, orchestration
from stenocode.cli.commands.corpus import add_source, add_sources, source, sources_from
from stenocode.cli.declare import Commands, command, count, positive, show
from stenocode.errors import StenoError
from stenocode.training.backbone import recipe

if TYPE_CHECKING:
    from stenocode.datasets.abbreviations import SetRule

_BY_THE_BOOK = "letters", "shorthand", "letters_in_full", "shorthand_in_full", "shorthand_longer"


def add_set_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("abbreviation set").add_argument
    add("--set-rule", choices=("net", "paper"), default="net", help="keystrokes saved less repairs, or plain frequency")
    add("--set-size", type=positive, metavar="N", help="the most words (default: 150, or 100 by the paper's rule)")
    add("--collision-cap", type=positive, metavar="N", help="the most words per letter")


def set_rule(arguments: argparse.Namespace) -> "SetRule":
    from stenocode.datasets.abbreviations import SetRule

    return SetRule(arguments.set_rule, arguments.set_size, arguments.collision_cap)


def _show(arguments: argparse.Namespace, result: dict[str, Any], title: str) -> None:
    from stenocode.evaluation import report, retyping_report

    text = (retyping_report if "commits" in result["evaluation"] else report).text(result["evaluation"])
    show(arguments, result, f"{title}\n{text}\nReport: {result['report']}")


def _train(arguments: argparse.Namespace) -> None:
    sources, crawl = sources_from(arguments)
    chosen = recipe.from_options(arguments)
    if not (sources or crawl):
        raise StenoError("There is nothing to train on; name a SOURCE, or use --github, --org or --list.")
    if chosen.minutes:
        extras.require("train", "Training a backbone")
    orchestration.prepare()
    from stenocode.training.backbone import pretrained

    pretrained.vet(chosen)
    from stenocode.flows.train import train
    from stenocode.release.base import Options
    from stenocode.service import flow_runner

    options = Options(set_rule(arguments), arguments.effort)
    result = flow_runner.run(train, sources, crawl, chosen, options, arguments.scheduler)
    _show(arguments, result, result["message"])


def _personalize(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.budget < math.inf:
        raise StenoError("--budget must be a number of minutes, 0 or more.")
    if arguments.budget:
        extras.require("train", "Fine-tuning")
    orchestration.prepare()
    from stenocode.flows.personalize import personalize
    from stenocode.service import flow_runner

    result = flow_runner.run(personalize, arguments.source, arguments.budget, set_rule(arguments))
    if result["status"] == "local":  # The figures are those of the model beneath the layer.
        return show(arguments, result, result["message"])
    _show(arguments, result, result["message"])


def _to_evaluate(arguments: argparse.Namespace) -> AbstractContextManager[Path]:
    from stenocode.bundles import local_models, naming

    if not arguments.number:
        return nullcontext(local_models.find(arguments.repo))
    from stenocode.registry import versions
    from stenocode.release import moves

    if (name := moves.model_of(arguments.repo or naming.BASE)) == naming.GATES:
        raise StenoError("The gates are measured on telemetry; run `steno gates report`.")
    return versions.opened(name, arguments.number, "evaluate")


def _evaluate(arguments: argparse.Namespace) -> None:
    with _to_evaluate(arguments) as bundle:
        from stenocode.datasets.cases import Sample
        from stenocode.evaluation import retyping
        from stenocode.evaluation.evaluate import Request, evaluate

        typists = dict.fromkeys(arguments.typists or (retyping.TYPISTS if arguments.commits else _BY_THE_BOOK))
        sample = Sample(arguments.lines, arguments.events, arguments.suggestions, tuple(typists))
        number = arguments.number or int(bundle.name)
        result = evaluate(Request(arguments.sources, bundle, number, sample, arguments.personal, arguments.commits))
    _show(arguments, result, f"Evaluated {result['model']}.")


def register(commands: Commands) -> None:
    train = command(commands, "train", "Build, evaluate and register the base model", _train)
    add_sources(train)
    recipe.add_options(train)
    add_set_options(train)
    effort = "refit another backbone's rankers on N runs of lines, 2 s each (default: by the corpus's size)"
    train.add_argument("--effort", type=positive, metavar="N", help=effort)

    personalize = command(commands, "personalize", "Build, evaluate and register one repository's model", _personalize)
    add_source(personalize)
    budget = "time for fine-tuning; 0, the default, skips gradient steps"
    personalize.add_argument("--budget", type=float, default=0, metavar="MINUTES", help=budget)
    add_set_options(personalize)

    add = command(commands, "evaluate", "Measure a registered model and write a report", _evaluate).add_argument
    add("sources", metavar="SOURCE", nargs="+", type=source, help="repositories, or RCED's JSON Lines events")
    add("--repo", "--model", metavar="MODEL", type=source, help="a model's name or its repository (default: the base)")
    add("--version", dest="number", metavar="N", type=positive, help="measure this version, not the champion")
    add("--personal", action="store_true", help="personalize to 80%% of each repository, and test on the rest")
    for name, default in (("lines", 300), ("events", 300), ("suggestions", 60)):
        add(f"--{name}", type=count, default=default, metavar="N", help="per language (default: %(default)s)")
    add("--commits", type=positive, metavar="N", help="retype the lines that the last N commits added, and count keys")
    typists = (*_BY_THE_BOOK, "careful", "hurried", "free_in_full")
    add("--typist", dest="typists", action="append", choices=typists, help="type the lines only so")
