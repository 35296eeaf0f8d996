"""Working out the answers at a place, and remembering the latest. Only one thread at a time may use this."""

from collections.abc import Callable
from dataclasses import replace

from stenocode.engine.backbone.prompt import Prompt
from stenocode.engine.candidates import Candidate
from stenocode.engine.channel import FREE, UNDER_WAY, Mode
from stenocode.engine.decoders import cascade, completion
from stenocode.engine.decoders.completion import Completion, in_code, split_line
from stenocode.engine.decoders.judge import Judge
from stenocode.engine.expansion import rivals
from stenocode.engine.expansion.decoder import Expansion
from stenocode.engine.format_1 import expansion as format_1
from stenocode.engine.interruption import give_way
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.open_files import OpenFile
from stenocode.engine.places import Place
from stenocode.engine.reader import Cursor, Reader
from stenocode.engine.recent import Recent
from stenocode.engine.retrieval.checkout import Checkouts
from stenocode.engine.suggestion import indentation
from stenocode.engine.suggestion.outlook import Outlook
from stenocode.engine.suggestion.preview import Preview
from stenocode.engine.suggestion.setting import Setting

_FORMAT_1_DRAFT_SHARE = 0.35  # Of a completion's answer once a prefix is typed, since its ranker trusts the backbone.
_READERS, _PLACES, _LISTS = 4, 3, 8


class Answers:
    def __init__(self, judge: Judge, knowledge: Callable[[str], Knowledge], checkouts: Checkouts) -> None:
        self.judge, self._knowledge, self._checkouts = judge, knowledge, checkouts
        self._others: dict[str, OpenFile] = {}
        self._readers, self._outlooks = Recent[Reader](_READERS), Recent[tuple[Outlook, Preview]](_PLACES)
        self._lists = Recent[list[Candidate]](_LISTS)

    @property
    def is_of_format_1(self) -> bool:
        return self.judge.model.rankers.are_of_format_1

    def set_open_file(self, key: str, file: OpenFile | None) -> None:
        if self._others.pop(key, None) or file:
            self._others.update({key: file} if file else {})
            self.clear()

    def clear(self) -> None:
        self._outlooks.clear()
        self._lists.clear()

    def read(self, place: Place, line: str) -> Cursor:
        give_way()
        reader = self._readers.get(
            (place.language, place.path, self.is_of_format_1),
            lambda: Reader(place.language, self.is_of_format_1, self._others.values()),
        )
        return reader.read(place.above, line, place.below)

    def outlook(self, place: Place, line: str) -> tuple[Outlook, Preview]:
        indent, knowledge = indentation.of(line), self._knowledge(place.language.name)

        def make() -> tuple[Outlook, Preview]:
            model = replace(self.judge.model, checkout=self._checkouts.of(place.path) or self.judge.model.checkout)
            setting = Setting(self.read(place, indent), knowledge, model, place.path)
            outlook = Outlook(setting, self.judge)
            return outlook, Preview(outlook, lambda start: self.expansions(place, start, UNDER_WAY))

        return self._outlooks.get((indent, self.judge.switches, knowledge.habits, place), make)

    def refresh(self, place: Place) -> None:
        """Take in what has changed on disk."""
        checkout = self._checkouts.of(place.path)
        if checkout and checkout.refresh(place.language):
            self._outlooks.clear()

    def read_window(self, place: Place, line: str | None = None) -> None:
        """That of the place, or of the one below it once `line` is there."""
        cursor = self.read(place.after_line(line), "")
        if backbone := self.judge.backbone:
            Prompt(backbone, cursor, "").read()

    def read_passages(self, place: Place, line: str | None = None) -> None:
        setting = self.outlook(place.after_line(line), "")[0].setting
        if backbone := self.judge.backbone:
            Prompt(backbone, setting.cursor, "", setting.passages).read()

    def words(self, place: Place, line: str) -> list[Candidate]:
        def find() -> list[Candidate]:
            if not in_code(cursor := self.read(place, line).in_field()):
                return []
            options = self.judge.switches.prefix_generation, self.judge.switches.early_stopping, self.is_of_format_1
            decoder = Completion(cursor, self._knowledge(place.language.name), self.judge.model.rankers.mixer, *options)
            kept = _FORMAT_1_DRAFT_SHARE if self.is_of_format_1 and split_line(cursor)[1] else 0
            chances = self.judge.chances(decoder, "complete", completion.SURE, kept)
            return [Candidate(*item) for item in cascade.best_first(decoder.real_first(chances))]

        return self._lists.get((line, self.judge.switches, place), find)

    def expansions(self, place: Place, line: str, mode: Mode) -> list[Candidate]:
        rankers, knowledge = self.judge.model.rankers, self._knowledge(place.language.name)

        def decoder_of(typed: str) -> Expansion:
            return Expansion(self.read(place, typed), knowledge, rankers, mode)

        def decode(
            decoder: Expansion | format_1.Expansion, task: str = "line", sure: float = mode.sure
        ) -> list[Candidate]:
            chances = {text: chance * decoder.trust for text, chance in self.judge.chances(decoder, task, sure).items()}
            ranked = cascade.best_first(chances)
            return [Candidate(text, chance, tuple(decoder.doubts(text, chances))) for text, chance in ranked]

        if self.is_of_format_1:
            old = format_1.Expansion(self.read(place, line), knowledge, rankers.mixer, mode.name)
            return decode(old, "expand", format_1.SURE[mode.name]) if old.ambiguous else [Candidate(line, 1.0)]
        if not (typed := decoder_of(line)).ambiguous:
            return [Candidate(line, 1.0)]
        if mode is not FREE:
            return decode(typed)
        return rivals.with_mended(typed, decode(typed), decoder_of, decode, self.judge.backbone)
