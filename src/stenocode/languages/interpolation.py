"""Finding the end of a string that holds code, which may hold strings in turn."""

import re
from collections.abc import Callable

_IN_CODE = re.compile(r"""[{}`\r\n]|'(?:[^'\\\r\n]|\\.)*+'|"(?:[^"\\\r\n]|\\.)*+\"""")


def string_end(text: str, start: int, quote: str, stops: Callable[[str], re.Pattern[str]]) -> int:
    """The offset after the string whose opening `quote` ends at `start`.

    `stops(quote)` matches escapes, the closing quote and the opening of a field, which ends in a brace.
    """
    multiline = quote not in "'\""
    stack, position = [quote], start
    while stack:
        in_code = stack[-1] == "{"
        match = (_IN_CODE if in_code else stops(stack[-1])).search(text, position)
        if match is None:
            return len(text)
        found, position = match[0], match.end()
        if found in "\r\n" and not multiline:
            return match.start()
        if found == ("}" if in_code else stack[-1]):
            stack.pop()
        elif found in ("{", "${"):
            stack.append("{")
        elif found == quote == "`":
            stack.append(found)
    return position
