"""A typed line as the counts see it: its symbols, with its strings' fields and its possible endings as branches."""

from collections.abc import Iterator, Sequence

import numpy as np

from stenocode.engine.channel import Mode
from stenocode.engine.counts.mixture import Evidence, gather, identify
from stenocode.engine.counts.symbols import (
    END_OF_LINE,
    VIEWS,
    Codes,
    Indices,
    contexts,
    encode,
    roles,
    sources,
    symbols,
)
from stenocode.engine.counts.tables import Table
from stenocode.engine.expansion import endings
from stenocode.engine.reader import Cursor
from stenocode.languages import Language
from stenocode.languages.tokens import COMMENT, SPACE, STRING, WORD, Token

_DEEPEST_FIELD = 8


def opened(token: Token, language: Language, begun: str = "", depth: int = 0) -> Iterator[tuple[Token, bool]]:
    """A token in pieces, each with whether it is the code of a string's field. `begun` is its start on lines above."""
    if token[0] != STRING:
        yield token, depth > 0
        return
    string, at = begun + token[1], len(begun)
    for start, end in language.fields(string) if depth < _DEEPEST_FIELD else ():
        if start >= at:
            yield (STRING, string[at:start]), False
            for inner in language.lex(string[start:end]):
                yield from opened(inner, language, "", depth + 1)
            at = end
    yield (STRING, string[at:]), False


class TypedLine:
    """A position is a symbol of the line itself, of a field or of an ending, in that order."""

    def __init__(self, cursor: Cursor, tables: list[Table], mode: Mode) -> None:
        self.tables, self.language = tables, cursor.language
        self.pieces: list[str] = []  # Joined, they are the typed text.
        self.symbols: list[str] = []
        self.piece_of: list[int] = []  # By position.
        self.branches: list[range] = []
        fields = self._read(cursor)
        self.own = len(self.symbols)
        stems = [0]
        self.branches.append(range(self.own))
        for stem, field in fields:
            self._add_branch([symbol for _, symbol in field])
            self.piece_of += [piece for piece, _ in field]
            stems.append(stem)
        self.typed = len(self.symbols)
        self.words = [at for at, piece in enumerate(self.piece_of) if self._kinds[piece] == WORD]

        code = [index for index, kind in enumerate(self._kinds) if kind not in (SPACE, COMMENT)]
        self.end = code[-1] + 1 if code else 0  # The piece before which an ending goes.
        self.comment = next((at for at in range(self.end, len(self.pieces)) if self._kinds[at] == COMMENT), None)
        self.goes_on, may_lack_end = mode.goes_on, mode.is_free and not mode.goes_on
        self.endings = endings.possible(cursor, self.symbols[: self.own]) if may_lack_end else [endings.NONE]
        for ending in self.endings:  # The first symbol below tells whether the statement goes on.
            self._add_branch([*ending.symbols, END_OF_LINE, *cursor.below[:1]])
        self.ending_branches = self.branches[-len(self.endings) :]
        self._lay_out(cursor, [*stems, *[self.own] * len(self.endings)])

    def _read(self, cursor: Cursor) -> list[tuple[int, list[tuple[int, str]]]]:
        """Take in the line's own symbols. Returns each field's, with their pieces, and the position of its string."""
        self._kinds: list[int] = []
        fields: list[tuple[int, list[tuple[int, str]]]] = []
        for index, token in enumerate(cursor.line):
            begun, was_code = "" if index else cursor.begun, False
            self.piece_of += [len(self.pieces)] * len(own := symbols([token]))
            for piece, is_code in opened(token, self.language, begun):
                if is_code and not was_code:
                    fields.append((len(self.symbols), []))
                if was_code := is_code:
                    fields[-1][1].extend((len(self.pieces), symbol) for symbol in symbols([piece]))
                self.pieces.append(piece[1])
                self._kinds.append(piece[0])
            self.symbols += own
        return [field for field in fields if field[1]]

    def _add_branch(self, added: Sequence[str]) -> None:
        self.branches.append(range(len(self.symbols), len(self.symbols) + len(added)))
        self.symbols += added

    def _lay_out(self, cursor: Cursor, stems: list[int]) -> None:
        """A branch follows the first `stem` symbols of the line, so a field stands in the place of its string."""
        above = [END_OF_LINE, *cursor.above]
        codes, start, found = encode(above + self.symbols, self.language), len(above), []
        alike: dict[tuple[int, bytes], Indices] = {}
        for stem, branch in zip(stems, self.branches, strict=True):
            path = np.concatenate([np.arange(start + stem), np.arange(start + branch.start, start + branch.stop)])
            if (key := (stem, roles(codes[path[start + stem :]]).tobytes())) not in alike:
                alike[key] = sources(codes[path])[start + stem :]
            found.append(path[alike[key]])
        where = np.concatenate(found)
        used = np.union1d(where, np.arange(start, len(codes)))  # Only the symbols above that some context looks at.
        self.codes, self.where = codes[used], used.searchsorted(where)
        self.above = [above[index] for index in used[: len(used) - len(self.symbols)].tolist()]
        self.ids = identify(self.tables, self.symbols)

    def is_comment(self, piece: int) -> bool:
        return self._kinds[piece] == COMMENT

    def branch_of(self, position: int) -> range:
        return next(branch for branch in self.branches if position in branch)

    def contexts(self, codes: Codes, positions: Indices | list[int]) -> Codes:
        """[reading x position, view], for readings of the line given as rows of codes."""
        return contexts(codes, self.where[positions]).reshape(-1, len(VIEWS))

    def evidence(self, codes: Codes, positions: Indices | list[int], ids: Codes) -> Evidence:
        return gather(self.tables, self.contexts(codes, positions), ids)
