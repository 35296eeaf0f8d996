"""Finding the end of a string that holds code, and of the code in it, which may hold strings in turn."""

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


def field_end(text: str, start: int, in_code: re.Pattern[str], in_string: Callable[[str], re.Pattern[str]]) -> int:
    """The offset after the code that begins at `start` in a string. Left open, it ends with the text.

    `in_code` matches brackets, what to skip, the opening of a string as the group `string`, and perhaps signs that
    end the code outside brackets as the group `end`. `in_string(opening)` is like `stops` above.
    """
    stack: list[str] = []  # The openings of strings, and an empty one for each bracket.
    position = start
    while match := (in_string(stack[-1]) if stack and stack[-1] else in_code).search(text, position):
        found, position = match[0], match.end()
        if stack and stack[-1]:
            if found in ("{", "${"):
                stack.append("")
            elif stack[-1].endswith(found):
                stack.pop()
        elif match.lastgroup == "string":
            stack.append(found)
        elif found in ("(", "[", "{"):
            stack.append("")
        elif stack and found in (")", "]", "}"):
            stack.pop()
        elif not stack and (found == "}" or match.lastgroup == "end"):
            return match.start()
    return len(text)
