"""An expanded line: its alternatives, and whether it was kept."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher

from stenocode.languages import Language
from stenocode.languages.tokens import OPERATOR, SPACE, WORD
from stenocode.server.buffers import Buffer, Change, Point
from stenocode.telemetry.events import Event


def ring(typed: str, candidates: list[str]) -> list[str]:
    """The lines to cycle through: the best first, and what was typed last unless it is the best."""
    return list(dict.fromkeys([*candidates[:1], *(line for line in candidates if line != typed), typed]))


@dataclass(eq=False)
class FollowedLine:
    buffer: Buffer
    row: int
    line: str  # As it is now.

    def follow(self, changes: list[Change], known: Collection[str] = ()) -> bool:
        """Keep up with edits, and say whether the line is still there. `known` are other forms of it."""
        row, joined = self.row, False
        for change in changes:
            joined |= "\n" in change.removed and change.start.row <= row <= change.end.row
            row = change.moved(Point(row, len(self.line) - len(self.line.lstrip()))).row
        line = self.buffer.lines[min(row, len(self.buffer.lines) - 1)]
        if joined and self.line.strip() not in line and line not in known:
            self.line = ""
            return False
        self.row, self.line = row, line
        return True


@dataclass(eq=False)
class ExpandedLine(FollowedLine):
    event: Event
    language: Language
    typed: str
    lines: list[str]
    at_ms: float
    awaited: str | None = None  # Sent to the editor, which may yet refuse it.
    applied: str | None = None

    def propose(self, line: str) -> None:
        self.awaited = line
        self.arrived()

    def arrived(self) -> bool:
        """Whether the awaited line is what the buffer now has."""
        if self.buffer.lines[self.row : self.row + 1] != [self.awaited]:
            return False
        self.line = self.applied = self.buffer.lines[self.row]
        self.awaited = None
        return True

    def inserted(self) -> int:
        return 0 if self.applied is None or self.line in ("", self.typed) else len(self.applied) - len(self.typed)

    def repairs(self) -> list[tuple[str, str]] | None:
        """(typed, expanded) for each word that was changed afterwards, or None if the line was kept.

        Adding to the line is no repair, and neither is changing a word that the model did not touch or offer to.
        """
        typed, first, final = map(self._words, (self.typed, self.lines[0], self.line))
        if not final or len(typed) != len(first):
            return None if self.line == self.lines[0] else []
        if len(first) == len(final):
            changed = [index for index, word in enumerate(first) if word != final[index]]
        else:
            steps = SequenceMatcher(None, first, final, autojunk=False).get_opcodes()
            changed = [index for tag, low, high, _, _ in steps if tag != "equal" for index in range(low, high)]
        doubted = {
            word for line in self.lines for word, other in zip(typed, self._words(line), strict=False) if word != other
        }
        return [(typed[index], first[index]) for index in changed if typed[index] in doubted] or (
            [] if self._has_lost_more_than_words() else None
        )

    def _has_lost_more_than_words(self) -> bool:
        """Another reading was chosen, or something that free typing had put in was taken out."""
        typed, first, final = (
            [text for kind, text in self.language.lex(line.strip()) if kind in (OPERATOR, SPACE)]
            for line in (self.typed, self.lines[0], self.line)
        )
        return self.line in self.lines[1:] or bool(
            (Counter(first) - Counter(typed)) & (Counter(first) - Counter(final))
        )

    def _words(self, line: str) -> list[str]:
        return [text for kind, text in self.language.lex(line) if kind == WORD]
