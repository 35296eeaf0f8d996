"""The end of a Python f-string and the code in it, which may hold strings, comments and line breaks (PEP 701)."""

import re
from functools import cache

from stenocode.languages.tokens import LINE_BREAK, Span, quoted

MOST_BREAKS = 20  # In the fields of a one-line string. Past them, it was left open.
QUOTES = '"""', "'''", '"', "'"
STRINGS = tuple(quoted(quote, len(quote) == 3) for quote in QUOTES)
OPENING = rf"(?:[fFtT][rR]?|[rR][fFtT])(?:{'|'.join(QUOTES)})"

_OPENING = re.compile(OPENING)
_IN_CODE = re.compile(
    rf"(?P<opening>(?<!\w){OPENING})|{'|'.join(STRINGS)}|#[^\r\n]*|[=!<>]=|(?P<end>[=!:}}])|[()\[\]{{]|{LINE_BREAK}"
)
_FIELD, _SPEC, _BRACKET = "{", ":", "("


@cache
def _in_text(opening: str) -> re.Pattern[str]:
    named = "" if "r" in opening.lower() else r"\\N\{[\w -]*+\}|"
    return re.compile(rf"{named}\\(?:\r\n|[^{{}}])|[{{}}]|(?P<quote>{opening.lstrip('fFtTrR')})|{LINE_BREAK}")


def read(text: str, opening: re.Match[str]) -> tuple[int, list[Span]]:
    """The offset after the string, and where its own fields have their code. One left open ends with its line."""
    stack, strings, position = [opening[0]], [opening[0]], opening.end()
    edges: list[int] = []
    breaks: list[int] = []
    while stack:
        state = stack[-1]
        in_code = state in (_FIELD, _BRACKET)
        if not (match := (_IN_CODE if in_code else _in_text(strings[-1])).search(text, position)):
            position = breaks[0] if breaks else len(text)
            break
        found, position = match[0], match.end()
        if found[0] in "\r\n":
            if not strings[0].endswith(QUOTES[:2]):
                breaks.append(match.start())
                if len(stack) == 1 or len(breaks) > MOST_BREAKS:
                    position = breaks[0]
                    break
        elif match.lastgroup == "opening":
            stack.append(found)
            strings.append(found)
        elif match.lastgroup == "quote":
            while stack.pop() == _SPEC:
                pass
            strings.pop()
        elif not in_code:
            if found == "{" and state != _SPEC and text.startswith("{", position):
                position += 1
            elif found == "{":
                stack.append(_FIELD)
                edges += [position] * (len(strings) == 1)
            elif found == "}" and state == _SPEC:
                stack.pop()
        elif found in ("(", "[", "{"):
            stack.append(_BRACKET)
        elif state == _BRACKET and found in (")", "]", "}"):
            stack.pop()
        elif state == _FIELD and match.lastgroup == "end":
            stack[-1:] = [_SPEC] * (found != "}")  # Up to its closing brace, the rest of a field reads as a spec.
            edges += [match.start()] * (len(strings) == 1)
    edges = [edge for edge in edges if edge <= position]
    return position, list(zip(edges[::2], [*edges[1::2], position], strict=False))


def fields(string: str) -> list[Span]:
    return read(string, opening)[1] if (opening := _OPENING.match(string)) else []
