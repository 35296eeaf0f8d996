"""The engine: the one implementation behind `load()`, the commands, the MLflow model and the editor."""

import math
import threading
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path

import numpy as np

from stenocode import languages
from stenocode.bundles.manifest import read_manifest
from stenocode.engine import preferences
from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.prompt import Prompt
from stenocode.engine.channel import MODES, Mode
from stenocode.engine.decoders import cascade, completion
from stenocode.engine.decoders.completion import Completion, in_code, split_line
from stenocode.engine.decoders.cuts import is_closed
from stenocode.engine.decoders.suggestion import Suggestion
from stenocode.engine.expansion.decoder import Expansion
from stenocode.engine.expansion.doubts import Doubt
from stenocode.engine.format_1 import expansion as format_1
from stenocode.engine.knowledge import NOTHING, Knowledge, Scored
from stenocode.engine.layer import laid_over
from stenocode.engine.model import Model
from stenocode.engine.reader import Cursor, Reader
from stenocode.errors import StenoError
from stenocode.languages.tokens import STRING

MAX_FILE_CHARS = 8_000_000
MAX_LINE_CHARS = 2_000
SUGGEST_THRESHOLD = 0.3
_CONFIDENT_CUT = 0.5
_DRAFT_SHARE = 0.35  # Once a prefix is typed. The backbone cannot know a repository's names, and would invent others.


@dataclass(frozen=True)
class Candidate:
    text: str
    probability: float
    doubts: tuple[Doubt, ...] = ()  # Of an expansion: the places that may be wrong.


@dataclass(frozen=True)
class Switches:
    """Parts that can be left out, to measure what each is worth."""

    backbone: bool = True
    counts: bool = True  # Without them the backbone's score alone orders the candidates, which they still propose.
    cascade: bool = True
    prefix_generation: bool = True
    early_stopping: bool = True


class Engine:
    """Safe to share between threads, which take turns."""

    def __init__(self, source: Path | Model, switches: Switches | None = None, layer: Path | None = None) -> None:
        """Open a bundle's folder, with a local layer over it, or wrap a model that is in memory."""
        self.switches = switches or Switches()
        if isinstance(source, Model):
            self.model, self.version = source, "unregistered"
        else:
            name = (manifest := read_manifest(source))["name"]
            self.model = Model.load(source, refreshed=layer is not None)
            self.version = f"{name}/{source.name}" if source.name.isdecimal() else name
            if layer:
                self.model = laid_over(self.model, manifest["lineage"].get("content"), layer)
        self.backbone_runs = 0
        self._readers = {
            name: Reader(each, self.model.rankers.are_of_format_1) for name, each in languages.LANGUAGES.items()
        }
        self._preferences = None if isinstance(source, Model) else preferences.Watcher()
        self._lock = threading.RLock()

    def abbreviations(self, language: str = "python") -> list[str]:
        """The words that their first letter stands for in letters mode."""
        return list(self.knowledge(language).abbreviations)

    def expand(
        self, line: str, language: str = "python", before: str = "", after: str = "", mode: str = "letters", k: int = 3
    ) -> list[Candidate]:
        """The likeliest readings of a typed line, best first. Only the free mode adds spaces and closers."""
        if not isinstance(mode, str) or mode not in MODES:
            raise StenoError(f"{mode!r} is not a mode; choose one of {', '.join(MODES)}.")
        _check(k, line=line, before=before, after=after)
        typed = line.rstrip("\r\n")
        if "\n" in typed or "\r" in typed:
            raise StenoError("expand takes one line; pass the lines above it as `before`.")
        above, start = _split_before(before)
        above, indent = (above + start + "\n", "") if start.strip() else (above, start)
        with self._lock:
            cursor = self._read(language, above, indent + typed, after)
            decoder, task, sure = self._expansion(cursor, MODES[mode])
            if not decoder.ambiguous:
                return [Candidate(line, 1.0)]
            chances = {text: chance * decoder.trust for text, chance in self._decide(decoder, task, sure).items()}
        shift = len(indent)
        return [
            Candidate(
                text[shift:] + line[len(typed) :],
                chance,
                tuple(
                    replace(each, start=each.start - shift, end=each.end - shift)
                    for each in decoder.doubts(text, chances)
                ),
            )
            for text, chance in cascade.best_first(chances)[:k]
        ]

    def complete(self, before: str, language: str = "python", after: str = "", k: int = 5) -> list[Candidate]:
        """The likeliest whole words at the cursor, best first. There are none in a string or comment."""
        _check(k, before=before, after=after)
        with self._lock:
            if not in_code(cursor := self.cursor(before, language, after).in_field()):
                return []
            options = self.switches.prefix_generation, self.switches.early_stopping
            decoder = Completion(cursor, self.knowledge(language), self.model.rankers.mixer, *options)
            kept = _DRAFT_SHARE if split_line(cursor)[1] else 0
            chances = self._decide(decoder, "complete", completion.SURE, kept)
        return [Candidate(*item) for item in cascade.best_first(chances)[:k]]

    def suggest(
        self, before: str, language: str = "python", after: str = "", threshold: float = SUGGEST_THRESHOLD
    ) -> Candidate | None:
        """What to insert at the cursor, as far as confidence lasts, or None if it is less likely than `threshold`."""
        _check(before=before, after=after)
        if not isinstance(threshold, Real) or math.isnan(threshold):
            raise StenoError(f"threshold is {threshold!r}; give a probability.")
        with self._lock:
            cuts = self.suggestions(before, language, after)
            ranker = self.model.rankers.named["suggest"]
            found = [
                Candidate(text, float(ranker.probabilities(cuts.features.rows([index]))[0]))
                for index, text in enumerate(cuts.texts)
            ]
        confident = [each for each in found if each.probability >= _CONFIDENT_CUT]
        best = confident[-1] if confident else max(found, key=lambda each: each.probability, default=None)
        return best if best and best.probability >= threshold else None

    def learn(self, key: str, text: str, language: str) -> None:
        """Know the names of an open file at once, in place of what was last given under `key`."""
        _check(text=text)
        with self._lock:
            own = languages.named(language)
            for name, each in languages.LANGUAGES.items():
                if each.counted_as == own.counted_as:
                    self._readers[name].learn(key, _plain(text), own)

    def forget(self, key: str) -> None:
        with self._lock:
            for reader in self._readers.values():
                reader.forget(key)

    def embed(self, before: str, language: str = "python") -> Floats:
        """The backbone's state at the cursor."""
        _check(before=before)
        with self._lock:
            cursor = self.cursor(before, language, "")
            stem, prefix = split_line(cursor)
            prompt = Prompt(self.model.backbone, cursor, stem)
            return (prompt.tree.grow([prompt.typed(stem + prefix)], 0)[0] or prompt.tree.root).hidden.copy()

    def knowledge(self, language: str) -> Knowledge:
        """The model's knowledge of a language, with the user's pinned and banned words applied."""
        learned = self.model.knowledge[languages.named(language).name]
        if self._preferences is None:
            return learned
        return replace(
            learned, abbreviations=self._preferences.current(learned.language.name).apply(learned.abbreviations)
        )

    def cursor(self, before: str, language: str, after: str) -> Cursor:
        return self._read(language, *_split_before(before), after)

    def suggestions(self, before: str, language: str, after: str) -> Scored:
        """Every allowed cut of the suggestion, with the features that its probability comes from."""
        cursor, rest = self.cursor(before, language, after), _plain(after[:MAX_LINE_CHARS]).partition("\n")[0]
        outside = in_code(cursor) or (cursor.line[-1][0] == STRING and is_closed(cursor.language, cursor.line[-1][1]))
        if not outside or rest[:1].isalnum() or rest[:1] == "_":
            return NOTHING
        return Suggestion(cursor, self.knowledge(language), self.model.rankers.mixer, self.model.backbone).decode(rest)

    def _read(self, language: str, above: str, line: str, after: str) -> Cursor:
        if len(line) > MAX_LINE_CHARS:
            raise StenoError(f"The line has {len(line):,} characters; the limit is {MAX_LINE_CHARS:,}.")
        return self._readers[languages.named(language).name].read(above, line, _plain(after))

    def _expansion(self, cursor: Cursor, mode: Mode) -> tuple[Expansion | format_1.Expansion, str, float]:
        """The decoder, the name of its rankers, and the probability at which its draft is the answer."""
        rankers, knowledge = self.model.rankers, self.knowledge(cursor.language.name)
        if not rankers.are_of_format_1:
            return Expansion(cursor, knowledge, rankers, mode), "line", mode.sure
        if mode.is_free:
            raise StenoError(
                f"The model {self.version} is older than free typing; run `steno personalize` in its repository, "
                "or `steno train` for a base."
            )
        return format_1.Expansion(cursor, knowledge, rankers.mixer, mode.name), "expand", format_1.SURE[mode.name]

    def _decide(self, decoder: cascade.Decoder, task: str, sure: float, kept: float = 0) -> dict[str, float]:
        switches, rankers = self.switches, self.model.rankers.named
        backbone = self.model.backbone if switches.backbone else None
        outcome = cascade.run(
            decoder, rankers[f"{task}-draft"], backbone, sure, lambda: not (switches.cascade and switches.counts)
        )
        self.backbone_runs += outcome.refined is not None
        if not (outcome.refined and outcome.refined.texts):
            chances = outcome.drafted
        elif switches.counts:
            chances = outcome.joined(cascade.chances_of(decoder, outcome.refined, rankers[task]), kept)
        else:
            fits = np.exp(outcome.refined.features["fit_share" if task == "complete" else "fit_gap"], dtype=np.float64)
            chances = outcome.joined((fits / fits.sum()).tolist(), 0)
        return chances


def _plain(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _split_before(before: str) -> tuple[str, str]:
    """The whole lines, and the start of the current one."""
    text = _plain(before)
    start = text.rfind("\n") + 1
    return text[:start], text[start:]


def _check(k: object = 1, **texts: str) -> None:
    if not isinstance(k, Integral) or isinstance(k, bool) or k < 1:
        raise StenoError(f"k is {k!r}; ask for a whole number of candidates, 1 or more.")
    for name, text in texts.items():
        if not isinstance(text, str):
            raise StenoError(f"`{name}` is of type {type(text).__name__}; the line and its code must be strings.")
    if (size := sum(map(len, texts.values()))) > MAX_FILE_CHARS:
        raise StenoError(f"The file has {size:,} characters; the limit is {MAX_FILE_CHARS:,}.")
