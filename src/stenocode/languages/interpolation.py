"""Finding the end of a string that holds code, which may hold strings in turn."""

import re
from collections.abc import Callable

_IN_CODE = re.compile(r"""\r\n|[{}`\r\n]|'(?:[^'\\\r\n]|\\.)*+'|"(?:[^"\\\r\n]|\\.)*+\"""")
MOST_BREAKS = 20  # In the fields of a one-line string. Past them, it was left open.


def string_end(text: str, start: int, quote: str, stops: Callable[[str], re.Pattern[str]]) -> int:
    """The offset after the string whose opening `quote` ends at `start`.

    `stops(quote)` matches escapes, the closing quote and the opening of a field, which ends in a brace.
    """
    multiline = quote not in "'\""
    stack, position = [quote], start
    breaks: list[int] = []
    while stack:
        in_code = stack[-1] == "{"
        match = (_IN_CODE if in_code else stops(stack[-1])).search(text, position)
        if match is None:
            return breaks[0] if breaks else len(text)
        found, position = match[0], match.end()
        if found in ("\r", "\n", "\r\n") and not multiline:
            breaks.append(match.start())
            if not in_code or len(breaks) > MOST_BREAKS:
                return breaks[0]
        if found == ("}" if in_code else stack[-1]):
            stack.pop()
        elif found in ("{", "${"):
            stack.append("{")
        elif found == quote == "`":
            stack.append(found)
    return position
