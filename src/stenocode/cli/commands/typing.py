"""steno expand, preview, complete, suggest, habits and abbreviations: using a model from the shell."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import stenocode
from stenocode import languages
from stenocode.cli.commands.corpus import source
from stenocode.cli.declare import Commands, command, positive, show
from stenocode.decoding import decode
from stenocode.errors import StenoError
from stenocode.text_tables import columns

if TYPE_CHECKING:
    from stenocode.engine.engine import Engine

_MOST_BYTES = 32 * 10**6
_OF_A_LINE = "expand", "preview"


def _engine(arguments: argparse.Namespace) -> "Engine":
    """The named repository's model, or else that of the current folder, or else the base."""
    return stenocode.load(arguments.repo or Path.cwd())


def _language(arguments: argparse.Namespace) -> str:
    name = getattr(arguments, "path", None) or getattr(arguments, "file", None) or ""
    guessed = languages.BY_EXTENSION.get(Path(name).suffix.lower())
    return languages.named(arguments.language or (guessed.name if guessed else "python")).name


def _read(name: str) -> str:
    if name != "-" and not Path(name).is_file():
        raise StenoError(f"{name} is not a file; give --file the code above the cursor, or - for standard input.")
    with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
        return decode(file.read(_MOST_BYTES))


def _answer(arguments: argparse.Namespace) -> None:
    from stenocode.engine.requests import respond

    language, before = _language(arguments), (_read(arguments.file) if arguments.file else "") + arguments.before
    row = {"task": arguments.task, "language": language, "before": before, "after": arguments.after, "k": arguments.k}
    row |= {name: getattr(arguments, name, None) for name in ("mode", "lines")}
    row["path"] = arguments.path and os.path.abspath(arguments.path)
    if arguments.task in _OF_A_LINE:
        row["line"] = arguments.text
    else:
        row["before"] += arguments.text
    found = respond(_engine(arguments), row)
    if arguments.k or arguments.task == "complete":
        show(arguments, found, columns([(f"{each['probability']:.3f}", each["text"]) for each in found]))
    else:
        show(arguments, found, found[0]["text"] if found else "")


def _abbreviations(arguments: argparse.Namespace) -> None:
    from stenocode.engine import preferences

    language = _language(arguments)
    if arguments.pin or arguments.ban or arguments.reset:
        preferences.change(language, arguments.pin, arguments.ban, arguments.reset)
    knowledge = _engine(arguments).knowledge(language)
    rows = [(letter, " ".join(words)) for letter, words in sorted(knowledge.by_letter.items())]
    show(arguments, knowledge.abbreviations, columns(rows))


def _habits(arguments: argparse.Namespace) -> None:
    from stenocode.engine import user_habits

    if arguments.clear:
        user_habits.clear()
    elif arguments.forget:
        user_habits.forget(arguments.forget)
    habits = user_habits.load()
    rows = [(typed, " ".join(reversed(meant))) for typed, meant in sorted(habits.words.items())]
    ways = [
        (f"{kind} word", way, round(n)) for kind, counts in habits.ways.items() for way, n in sorted(counts.items())
    ]
    tables = [
        columns([heads, *found])
        for heads, found in ((("TYPED", "MEANS"), rows), (("FOR A", "YOU TYPE", "TIMES"), ways))
        if found
    ]
    show(arguments, {"words": habits.words, "ways": habits.ways}, "\n\n".join(tables) or "Nothing has been learned.")


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    names = ", ".join(languages.LANGUAGES)
    parser.add_argument("-l", "--language", help=f"{names} (default: by the file's extension, or python)")
    parser.add_argument("--repo", metavar="SOURCE", type=source, help="whose model to use (default: this folder's)")


def register(commands: Commands) -> None:
    for task, summary, text in (
        ("expand", "Expand an abbreviated line", "the line as typed"),
        ("preview", "Expand the start of a line, and carry it on", "the line so far, typed freely"),
        ("complete", "Complete the word at the cursor", "the code up to the cursor"),
        ("suggest", "Suggest the rest of the line", "the code up to the cursor"),
    ):
        parser = command(commands, task, summary, _answer)
        parser.set_defaults(task=task)
        _add_model_options(parser)
        add = parser.add_argument
        add("text", metavar="TEXT", nargs=None if task in _OF_A_LINE else "?", default="", help=text)
        add("--file", metavar="PATH", help="a file with the code that comes first, or - for standard input")
        add("--before", default="", metavar="CODE", help="code that comes before TEXT")
        add("--after", default="", metavar="CODE", help="code that comes after it")
        add("--path", metavar="PATH", help="the file being typed in, whose saved text is then not drawn on")
        add("-k", type=positive, metavar="N", help="list N candidates with their probabilities")
        if task == "expand":
            add("--mode", choices=("letters", "shorthand", "free"), default="letters", help="default: %(default)s")
        if task == "suggest":
            add("--lines", type=positive, metavar="N", help="run on for up to N lines (default: 1)")

    parser = command(commands, "habits", "Print what the editor has learned of how you shorten words", _habits)
    parser.add_argument("--forget", nargs="+", metavar="WORD", help="forget these short forms, or these words")
    parser.add_argument("--clear", action="store_true", help="forget everything")

    parser = command(commands, "abbreviations", "Print the words that a first letter stands for", _abbreviations)
    _add_model_options(parser)
    for name, effect in (
        ("pin", "keep in"),
        ("ban", "keep out of"),
        ("reset", "leave it to the model whether these are in"),
    ):
        parser.add_argument(f"--{name}", nargs="+", default=[], metavar="WORD", help=f"{effect} every model's set")
