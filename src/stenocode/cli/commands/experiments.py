"""steno experiments."""

import argparse

from stenocode import extras
from stenocode.cli.commands.corpus import source
from stenocode.cli.declare import Commands, command, positive, show
from stenocode.errors import StenoError
from stenocode.training.backbone.recipe import SIZES, Recipe, absolute

NAMES = "context", "collisions", "personalization", "decoding", "distillation", "groups", "parts", "quantization"
_TRAINING = "personalization", "distillation"


def _run(arguments: argparse.Namespace) -> None:
    from stenocode.bundles import local_models

    if not arguments.budget > 0:
        raise StenoError("--budget must be a number of minutes above 0.")
    student = Recipe(arguments.student, arguments.budget, arguments.teacher, tokens=arguments.tokens)
    if trained := [name for name in _TRAINING if name in (arguments.only or NAMES)]:
        extras.require("train", f"The {trained[0]} experiment")
    bundle = local_models.find()
    from stenocode.experiments import report

    names, sizes = list(dict.fromkeys(arguments.only or NAMES)), (arguments.lines, arguments.events)
    result = report.reproduce(bundle, arguments.sources, arguments.train, names, *sizes, student)
    show(arguments, result, report.text(result))


def register(commands: Commands) -> None:
    add = command(commands, "experiments", "Reproduce the papers' experiments with the base model", _run).add_argument
    add("sources", metavar="SOURCE", nargs="+", type=source, help="test repositories, which the base has not seen")
    corpus = "code for the students and the abbreviation sets (default: the base model's sources)"
    add("--train", metavar="SOURCE", nargs="+", type=source, default=[], help=corpus)
    add("--only", metavar="NAME", nargs="+", choices=NAMES, help=f"some of: {', '.join(NAMES)}")
    add("--budget", type=float, default=3, metavar="MINUTES", help="for each model trained (default: %(default)s)")
    add("--tokens", type=positive, metavar="N", help="stop each student after this many tokens, if the budget lasts")
    add("--student", choices=SIZES, default="scratch", help="the students' size (default: %(default)s)")
    add("--teacher", type=absolute, metavar="NAME", help="as for `steno train` (default: the base model's backbone)")
    for name in ("lines", "events"):
        add(f"--{name}", type=positive, default=300, metavar="N", help="per language (default: %(default)s)")
