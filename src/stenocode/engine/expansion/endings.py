"""What a typist may have left out at the end of a line: a quote or an empty call, closing brackets, and a last sign."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from stenocode.engine import brackets
from stenocode.engine.counts.symbols import is_value, is_word, symbols
from stenocode.engine.decoders.cuts import is_closed
from stenocode.engine.reader import Cursor
from stenocode.languages.tokens import COMMENT, SPACE, STRING

_MOST_CLOSERS = 8
_MOST_OUTER = 2
_LEADS_ON = frozenset(f" {sign}" for sign in ". ?. && || ? : + - * / % | & == === != !== ?? , |> %>%".split())
_CAN_END = frozenset(f" {sign}" for sign in ") ] } ++ -- * ... > />".split())
_BEFORE_BODY = " )", " =>", " ->"
_CAN_BE_CLOSED = _CAN_END | frozenset(f" {sign}" for sign in "( [ { , : ; . .. => ->".split())


@dataclass(frozen=True)
class Ending:
    quote: str = ""
    call: str = ""
    closers: str = ""
    sign: str = ""
    outer: int = 0  # Of the closers, those whose brackets were opened above the line.
    left_open: int = 0  # Of the line's own brackets.
    owed: int = 0  # Brackets that then stay open, and that the text below does not close either.
    surplus: int = 0  # Closers further below that then have no bracket left to close.

    @property
    def symbols(self) -> list[str]:
        return [f" {each}" for each in self.call + self.closers + self.sign]


NONE = Ending()


def _matched(opened: str, below: str) -> int:
    """How many of the closers below find their brackets, given that lines still to be typed may close others."""
    waiting = (brackets.CLOSER_OF[bracket] for bracket in reversed(opened))
    return sum(1 for _ in takewhile(lambda closer: closer in waiting, below))


def _depths_below(cursor: Cursor) -> Iterator[tuple[int, str]]:
    """Each line of text below, with how much deeper it is indented than the cursor's."""
    own = cursor.recent[cursor.recent.rfind("\n") + 1 :]
    depth = len(own) - len(own.lstrip())
    return ((len(line) - len(line.lstrip()) - depth, line) for line in cursor.near_below.split("\n") if line.strip())


def next_indent(cursor: Cursor) -> int:
    depth, _ = next(_depths_below(cursor), (0, ""))
    return (depth > 0) - (depth < 0)


def _closed_in_statement(cursor: Cursor) -> str:
    """The unmatched closers of the deeper lines below, and of the one that ends them if it starts with a sign."""
    lines: list[str] = []
    for depth, line in _depths_below(cursor):
        if depth > 0 or line.lstrip()[0] in ")]}," or (not lines and "".join(cursor.below[:1]) in _LEADS_ON):
            lines.append(line)
        if depth <= 0:
            break
    return brackets.closers(brackets.unmatched(symbols(cursor.language.lex("\n".join(lines)))))


def _quotes(cursor: Cursor) -> list[str]:
    """What the line's last token may lack: a closing quote, or nothing. With neither, nothing can be added."""
    last = max(at for at, (kind, _) in enumerate(cursor.line) if kind not in (SPACE, COMMENT))
    (kind, text), lex = cursor.line[last], cursor.language.lex
    whole = text if last else cursor.begun + text
    if kind != STRING or lex(whole + " ") == [(STRING, whole), (SPACE, " ")]:
        return [""]
    if whole != text or (
        text.endswith((")", "]", "}", ";")) and not (text[-1] == "}" and cursor.language.fields(text))
    ):
        return []
    return [quote for quote in "\"'`" if is_closed(cursor.language, text + quote) and cursor.near_below[:1] != quote]


def possible(cursor: Cursor, line: list[str]) -> list[Ending]:
    """The first adds nothing. None closes a bracket that the text just below closes, or repeats its first sign."""
    opened = brackets.openers(brackets.unmatched(line, cursor.opened))
    own, near, far = len(brackets.openers(brackets.unmatched(line))), _closed_in_statement(cursor), cursor.closed
    outer = len(opened) - own - len(opened[: len(opened) - own].rstrip("(["))
    following, language = "".join(cursor.below[:1]), cursor.language

    def ending(quote: str, call: str, count: int, sign: str) -> Ending:
        left = opened[: len(opened) - count]
        closers = "".join(brackets.CLOSER_OF[bracket] for bracket in reversed(opened[len(left) :]))
        matched = _matched(left, far)
        facts = max(count - own, 0), max(own - count, 0), len(left) - matched, _matched(opened, far) - matched
        return Ending(quote, call, closers, sign, *facts)

    found = [ending("", "", 0, "")]
    if not line or not (is_value(line[-1]) or line[-1] in _CAN_BE_CLOSED):
        return found
    signs = [sign for sign in language.endings if following != f" {sign}" and following not in _LEADS_ON]
    is_name = is_word(line[-1]) and (line[-1] not in language.keywords or line[-2:-1] == [" ."])
    can_be_called = (is_name or line[-2:] == [" <", " >"]) and following != " ("
    for quote in _quotes(cursor):
        for count in range(min(own + min(outer, _MOST_OUTER), _MOST_CLOSERS) + 1):
            if _matched(opened[: len(opened) - count], near) < _matched(opened, near):
                break
            can_end = count >= own and (count > 0 or is_value(line[-1]) or line[-1] in _CAN_END)
            heads_body = opened[-count] == "(" if count else line[-1] in _BEFORE_BODY
            last = [sign for sign in signs if can_end or (sign == "{" and heads_body)]
            for call in ("", "()")[: 1 + (can_be_called and count == own)]:
                found += [ending(quote, call, count, sign) for sign in ("", *last)]
    return list(dict.fromkeys(found))
