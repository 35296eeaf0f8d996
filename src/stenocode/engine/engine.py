"""The engine: the one implementation behind `load()`, the commands, the MLflow model and the editor."""

import copy
import math
import weakref
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path

from stenocode import languages
from stenocode.bundles.manifest import read_manifest
from stenocode.engine import ahead, preferences
from stenocode.engine.answers import Answers
from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.prompt import Prompt
from stenocode.engine.candidates import Candidate
from stenocode.engine.channel import MODES
from stenocode.engine.decoders.completion import split_line
from stenocode.engine.decoders.judge import Judge, Switches
from stenocode.engine.format_1 import suggestion as format_1_suggestion
from stenocode.engine.idle import Turns
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.layer import laid_over
from stenocode.engine.model import Model
from stenocode.engine.open_files import OpenFile
from stenocode.engine.places import (
    MAX_FILE_CHARS,
    MAX_LINE_CHARS,
    MOST_LINES,
    AnyPath,
    Place,
    check_count,
    check_path,
    check_texts,
    plain,
)
from stenocode.engine.reader import Cursor
from stenocode.engine.retrieval.checkout import Checkouts
from stenocode.errors import StenoError

__all__ = ["MAX_FILE_CHARS", "MAX_LINE_CHARS", "SUGGEST_THRESHOLD", "Candidate", "Engine", "Switches"]

SUGGEST_THRESHOLD = 0.3
COUNTS_ONLY = "counts only"


class Engine:
    """Safe to share between threads, which take turns."""

    def __init__(
        self,
        source: Path | Model | None,
        switches: Switches | None = None,
        layer: Path | None = None,
        checkout: Path | None = None,
    ) -> None:
        """Open a bundle's folder, or none, with a local layer over it. Or wrap a model that is in memory.

        An engine that wraps one leaves out the user's preferences and habits, and does not work between requests,
        since others may share the model.
        """
        self._content = None
        if isinstance(source, Path):
            manifest = read_manifest(source)
            name, self._content = manifest["name"], manifest["lineage"].get("content")
            self._under, self.version = Model.load(source), f"{name}/{source.name}" if source.name.isdecimal() else name
        else:
            self._under, self.version = (source, "unregistered") if source else (Model.bare(), COUNTS_ONLY)
        self.turns = Turns(works_ahead=not isinstance(source, Model))
        self._user = None if isinstance(source, Model) else preferences.Watcher()
        self._start(switches or Switches(), checkout)
        if layer:
            self.lay(layer)

    def _start(self, switches: Switches, checkout: Path | None) -> None:
        self._checkouts, self._judge = Checkouts(checkout), Judge(self._under, switches)
        self._answers = Answers(self._judge, partial(_knowledge, self._judge, self._user), self._checkouts)
        weakref.finalize(self, self._answers.clear)  # It refers to itself, and would keep the model in memory.

    def twin(self) -> "Engine":
        """An engine for another layer. It shares the loaded bundle, and so takes turns with this one."""
        other = copy.copy(self)
        other._start(self.switches, None)
        return other

    @property
    def model(self) -> Model:
        return self._judge.model

    @property
    def can_type_freely(self) -> bool:
        return not self._answers.is_of_format_1

    def lay(self, layer: Path | None) -> None:
        """Change the local layer. What the backbone has read stays."""
        model = laid_over(self._under, self._content, layer) if layer else self._under
        with self.turns.request():
            self._judge.model = model
            self._answers.clear()

    def follow_habits(self, follows: bool) -> None:
        if self._user:
            self._user.has_habits = follows

    @property
    def switches(self) -> Switches:
        return self._judge.switches

    @switches.setter
    def switches(self, switches: Switches) -> None:
        self._judge.switches = switches

    @property
    def backbone_runs(self) -> int:
        return self._judge.backbone_runs

    def abbreviations(self, language: str = "python") -> list[str]:
        """The words that their first letter stands for in letters mode."""
        return list(self.knowledge(language).abbreviations)

    def expand(
        self,
        line: str,
        language: str = "python",
        before: str = "",
        after: str = "",
        mode: str = "letters",
        k: int = 3,
        path: AnyPath = None,
    ) -> list[Candidate]:
        """The likeliest readings of a typed line, best first. Only the free mode adds spaces and closers."""
        if not isinstance(mode, str) or mode not in MODES:
            raise StenoError(f"{mode!r} is not a mode; choose one of {', '.join(MODES)}.")
        check_count("k", k)
        if MODES[mode].is_free:
            self._require_free_typing()
        place, indent, typed = Place.of_line(line, language, before, after, self._path(path))
        with self.turns.request():
            found = self._answers.expansions(place, indent + typed, MODES[mode])
            self.turns.afterwards("expand", partial(self._answers.read_window, place, found[0].text))
        return [each.without_start(len(indent), line[len(typed) :]) for each in found[:k]]

    def preview(
        self, line: str, language: str = "python", before: str = "", after: str = "", path: AnyPath = None
    ) -> Candidate | None:
        """A line that is still being typed freely: expanded, and carried on. None if there is nothing to add."""
        place, indent, typed = Place.of_line(line, language, before, after, self._path(path))
        place = place.with_rest_of_line()
        self._require_free_typing()
        with self.turns.request():
            outlook, preview = self._answers.outlook(place, indent + typed)
            found, below = preview.of(indent + typed), partial(self._answers.read_passages, place)
            self.turns.afterwards("files", partial(self._answers.refresh, place))
            self.turns.afterwards("line", partial(ahead.of_preview, outlook, preview, indent + typed, found, below))
        return found and found.without_start(len(indent))

    def complete(
        self, before: str, language: str = "python", after: str = "", k: int = 5, path: AnyPath = None
    ) -> list[Candidate]:
        """The likeliest whole words at the cursor, best first. There are none in a string or comment."""
        check_count("k", k)
        place, line = Place.of_cursor(before, language, after, self._path(path))
        with self.turns.request():
            found = (words := partial(self._answers.words, place))(line)
            self.turns.afterwards("complete", partial(ahead.of_completion, place.language, line, found, words))
        return found[:k]

    def suggest(
        self,
        before: str,
        language: str = "python",
        after: str = "",
        threshold: float = SUGGEST_THRESHOLD,
        lines: int = 1,
        path: AnyPath = None,
    ) -> Candidate | None:
        """What to insert at the cursor, on at most that many lines. None if nothing is as likely as `threshold`."""
        if not isinstance(threshold, Real) or math.isnan(threshold):
            raise StenoError(f"threshold is {threshold!r}; give a probability.")
        check_count("lines", lines, MOST_LINES)
        place, line = Place.of_cursor(before, language, after, self._path(path))
        if (rest := place.below[:MAX_LINE_CHARS].partition("\n")[0])[:1].isalnum() or rest[:1] == "_":
            return None
        with self.turns.request():
            if self._answers.is_of_format_1:
                found = format_1_suggestion.suggest(
                    self._answers.read(place, line), self.knowledge(language), self.model, rest
                )
            else:
                outlook, _ = self._answers.outlook(place, line)
                found, below = outlook.suggest(line, threshold, lines), partial(self._answers.read_passages, place)
                self.turns.afterwards("files", partial(self._answers.refresh, place))
                self.turns.afterwards("line", partial(ahead.of_suggestion, outlook, line, found, lines, below))
        return Candidate(*found) if found and found[1] >= threshold else None

    def prepare(self, before: str, language: str = "python", after: str = "", path: AnyPath = None) -> None:
        """Say where the cursor is, so that the code around it is read before a request comes. Returns at once."""
        place, _ = Place.of_cursor(before, language, after, self._path(path))
        with self.turns.request():
            read = self._answers.read_window if self._answers.is_of_format_1 else self._answers.read_passages
            self.turns.afterwards("files", partial(self._answers.refresh, place))
            self.turns.afterwards("line", partial(read, place))

    def learn(self, key: str, text: str, language: str, path: AnyPath = None) -> None:
        """Know an open file at once, in place of what was last given under `key`."""
        check_texts(text=text)
        with self.turns.request():
            self._answers.set_open_file(key, OpenFile(plain(text), languages.named(language), self._path(path)))

    def add_checkout(self, root: Path) -> None:
        """Let the requests whose path is in this working tree draw on its files."""
        with self.turns.request():
            if self._checkouts.add(root):
                self._answers.clear()

    def forget(self, key: str) -> None:
        with self.turns.request():
            self._answers.set_open_file(key, None)

    def embed(self, before: str, language: str = "python") -> Floats:
        """The backbone's state at the cursor."""
        with self.turns.request():
            cursor = self.cursor(before, language, "")
            stem, prefix = split_line(cursor)
            assert self.model.backbone
            prompt = Prompt(self.model.backbone, cursor, stem)
            return (prompt.tree.grow([prompt.typed(stem + prefix)], 0)[0] or prompt.tree.root).hidden.copy()

    def knowledge(self, language: str) -> Knowledge:
        """The model's knowledge of a language, with the user's pinned and banned words and habits."""
        return _knowledge(self._judge, self._user, language)

    def cursor(self, before: str, language: str, after: str, path: AnyPath = None) -> Cursor:
        with self.turns.request():
            return self._answers.read(*Place.of_cursor(before, language, after, self._path(path)))

    def _path(self, path: AnyPath) -> str | None:
        return self._checkouts.whole(check_path(path))

    def _require_free_typing(self) -> None:
        if not self.can_type_freely:
            raise StenoError(
                f"The model {self.version} is older than free typing; run `steno personalize` in its repository, "
                "or `steno train` for a base."
            )


def _knowledge(judge: Judge, user: preferences.Watcher | None, language: str) -> Knowledge:
    learned = judge.model.knowledge[languages.named(language).name]
    if user is None:
        return learned
    words = user.current(learned.language.name).apply(learned.abbreviations)
    return replace(learned, abbreviations=words, habits=user.habits())
