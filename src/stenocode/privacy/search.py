"""Judging a text's candidates in one language. Only their statements are lexed."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from stenocode.languages import Language
from stenocode.privacy import calls, candidates, names, prose, receivers, signatures, values
from stenocode.privacy.names import CERTAIN, LIKELY, NONE, POSSIBLE
from stenocode.privacy.outline import Outline
from stenocode.privacy.values import Span

_IDENTIFIER = re.compile(r"[A-Za-z_][\w.]*")
# What makes a statement worth reading when it holds a word of letters and digits.
_HINT = re.compile(
    calls.ABOUT_ACCESS.pattern.replace("$", "").encode()
    + rb"|key|token|pass|pw|secret|admin|root|@|://|url|host|bind|sid\b|appid|session|cookie|store|licen|otp|chararray"
)
_NUMBERS = re.compile(r"[=:<-] *+\d{4}|(?:\d\w*+,\s*+(?:\(byte\) ?)?-?){8}")
_DEFINES_BODY = re.compile(r"\([^()]{0,200}+\)[^\n;()]{0,60}[:{] *+\r?\n")
_AFTER_USER = re.compile(rb"\b(?:admin|root|user|postgres|sa)(?::| / )$")
_GIVEN_STRING = re.compile(r'(?:=|<-)\s{0,80}+[bB]?"')
_LAST_NAME = re.compile(r"\b(\w++) *+\Z")
_QUOTE = re.compile(r"[\"'`]")
_MARGIN = re.compile(r"^[ \t]*+(?:#+'?|//+|\*+|>>>|\.\.\.|'(?= ))", re.MULTILINE)
_VERB = re.compile(r"(?i)pass +(?!is |was )[a-z`]")
_KIND_OF_KEY = re.compile(r"(?i)(?:api|access|licen[cs]e) key\Z")
_REACH = 300  # How far before a value its hint may stand, and how much of a function is read for its result.
_EARSHOT = 100  # How far from the word "password" a sentence may give one.
_MOST_FUNCTIONS = 50
_DEEPEST = 1  # Of code in a comment or a string.


class Search:
    def __init__(self, found: candidates.Candidates, language: Language, depth: int = 0) -> None:
        self._found, self._text, self._language, self._depth = found, found.text, language, depth
        self.outline = Outline(found.text, language.name)
        self.spans: list[Span] = []
        self.numbers: list[Span] = []
        self._defined: dict[str, int] = {}
        self._anchors: list[Span] = []  # Places whose statements are lexed.
        self._mixed: list[Span] = []  # The words of strings and comments that mix letters and digits.

    def run(self) -> "Search":
        self._words()
        self.spans += [span for span in self._found.commands if self.outline.piece_at(span[0])]
        self._named()
        if self._defined:
            called = re.compile(rf"(?:{'|'.join(map(re.escape, self._defined))})[(<]")
            self._anchors += [call.span() for call in called.finditer(self.outline.code)]
        self._read()
        return self

    @cached_property
    def _identifiers(self) -> frozenset[str]:
        dotted = frozenset(_IDENTIFIER.findall(self.outline.code))
        return dotted.union(".".join(dotted).split("."))

    def _words(self) -> None:
        for start, end in self._found.words:
            if not (piece := self.outline.piece_at((start + end) // 2)):
                continue
            (first, last), in_comment = piece
            start, last = max(start + (self._text[start - 1] == "\\"), first), min(end, last)
            word = self._text[start:last].rstrip(".")
            if "&" in word and self._text.startswith(("=", "["), last):  # The next parameter of a query.
                word = word.rpartition("&")[0]
            if (looks := values.looks(word)) >= values.MIXED:
                self._mixed.append(span := (start, start + len(word)))
                if looks == values.STRIKING and word not in self._identifiers:
                    self.spans.append(span)
                elif _AFTER_USER.search(self._found.lowered, max(0, start - 16), start):
                    self._overheard(start, start + 1)
                elif not in_comment and _HINT.search(self._found.lowered, max(0, start - _REACH), end + _EARSHOT):
                    self._anchors.append((start, end))

    def _mixed_near(self, first: int, last: int) -> list[Span]:
        return self._mixed[bisect_left(self._mixed, (first, 0)) : bisect_left(self._mixed, (last, 0))]

    def _named(self) -> None:
        text, read, covered = self._text, 0, 0
        for start, end, level in self._found.names:
            if piece := self.outline.piece_at(end - 1):
                self._in_text((start, end), *piece)
                if level > POSSIBLE and start >= read:
                    read = piece[0][1]
                    self._embedded(*piece[0])
            elif level > POSSIBLE:
                self._anchors.append((start, end))
                if level == CERTAIN and start >= covered:
                    covered = self.outline.value_end(end)
                    self._anchors.append((start, covered))
                is_getter = level == CERTAIN and _DEFINES_BODY.match(self.outline.code, end)
                if is_getter or text[start:end] == "jwt.Token":
                    self._anchors.append((start, min(end + _REACH, len(text))))
                elif level == CERTAIN and not text.startswith("(", end) and len(self._defined) < _MOST_FUNCTIONS:
                    self._defined.update(filter(None, [signatures.taking(self.outline.code, start)]))

    def _in_text(self, name: Span, piece: Span, in_comment: bool) -> None:
        text, (start, end), (first, last) = self._text, name, piece
        kind = _KIND_OF_KEY.search(text, max(first, start - 12), end)
        level = NONE if _VERB.match(text, start) else names.level(kind[0] if kind else text[start:end].rstrip("."))
        if text[start:end].lower() == "identified":
            self.spans += filter(None, [prose.identified(text, end, piece)])
        elif level:
            self.spans += filter(None, [prose.given(text, (start, end), level, piece, in_comment)])
        if level >= LIKELY or prose.SAYS_LOGIN.match(text, start):
            self._overheard(max(first, start - _EARSHOT), min(last, end + _EARSHOT))
        if level < LIKELY or last - end > _EARSHOT:
            return
        if not in_comment:
            self._anchors.append((start, end))
        # A short remark or a prompt speaks for the code beside it.
        if level == CERTAIN and last - first < _EARSHOT and (in_comment or text.startswith((":", ")"), end)):
            for at, stop in self._mixed_near(first - _EARSHOT, last + _EARSHOT):
                if text[at - 1] in "\"'" and text.count("\n", min(at, end), max(at, end)) < 2:
                    self._overheard(at, stop)

    def _overheard(self, first: int, last: int) -> None:
        for start, end in self._mixed_near(first, last):
            if values.could_be_said(word := self._text[start:end]) and word not in self._identifiers:
                self.spans.append((start, end))

    def _embedded(self, first: int, last: int) -> None:
        """Code that is commented out, shown in a docstring, or held in a string."""
        if _QUOTE.search(self._text, first, last):
            self.spans += prose.inserted(self._text, (first, last))
            if self._depth < _DEEPEST:
                code = _MARGIN.sub(lambda margin: " " * len(margin[0]), self._text[first:last])
                inner = Search(candidates.scan(code), self._language, self._depth + 1).run()
                self.spans += [(first + a, first + b) for a, b in inner.spans if "\\" not in code[a : b + 1]]

    def _statements(self) -> Iterator[Span]:
        """The stretches of whole statements that hold the anchors."""
        start = end = 0
        for first, last in sorted(self._anchors):
            if first >= end:
                yield start, end
                start = self.outline.statement_start(first, end)
            # A statement that is too long to be read whole is read on for as long as it has anchors.
            if end < len(self._text) and (last >= end or end - first < _REACH < end - start):
                end = self.outline.statement_end(max(last, end))
        yield start, end

    def _read(self) -> None:
        reader = receivers.Reader(self._language, self._defined)
        for start, end in self._statements():
            if start < end and (self.outline.has_string(start, end) or _NUMBERS.search(self.outline.code, start, end)):
                reader.read(self._text[start:end], start)
        self.spans += reader.spans
        self.numbers += reader.numbers
        if any(not names.level(name) for name in reader.carriers):
            self._carried(reader.carriers)

    def _carried(self, carriers: set[str]) -> None:
        """`p = "x"`, where `p` is later given as a password."""
        code = self.outline.code
        for given in _GIVEN_STRING.finditer(code):
            name = _LAST_NAME.search(code, max(0, given.start() - 60), given.start())
            if name and name[1] in carriers and (piece := self.outline.piece_at(given.end() - 1)):
                self.spans += [piece[0]] * values.is_secret(self._text[slice(*piece[0])], LIKELY)
