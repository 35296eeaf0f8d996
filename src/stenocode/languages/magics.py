"""Taking IPython's shell lines and magics out of a cell, however many lines they take."""

import re

from stenocode.languages.tokens import quoted

# IPython also runs these with no % or ! before them.
_COMMANDS = "pip3?|conda|mamba|cd|ls|cat|cp|mv|rm|mkdir|env|set_env|export|run|sql|git|curl|wget|echo|sudo"
_AT_LINE_START = re.compile(
    r"[ \t]*+(?:(?P<shell>!(?!=))|%++[A-Za-z]|\?|[\w.*]++\?{1,2}[ \t]*+$"
    rf"|(?:{_COMMANDS})[ \t]++(?!(?:if|in|is|or|and|not)\b)(?:[\w~$\"']|[-./]++[\w/]))",
    re.MULTILINE,
)
_PYTHON = re.compile(
    "|".join([r"#.*|\\\n|[\n()\[\]{}]", *(quoted(quote, len(quote) == 3) for quote in ('"""', "'''", '"', "'"))])
    + r"|(?P<captures>[=:][ \t]*+(?:!(?!=)|%[A-Za-z]))"
)
_SHELL = re.compile(
    r"(?:\\|\||&&)[ \t]*+\n|\\.|<<<|<<-? ?['\"]?(?P<until>[A-Za-z_]\w*+)['\"]?|[\n()\[\]{}]"
    r"|\w'(?:s|t|re|ll|ve|d|m) |:\(|(?<= )# [^\\\n]*+"  # Words that open nothing.
    r"""|'[^']*+'?|"(?:[^"\\]|\\[\s\S])*+"?"""
)


def _command_end(code: str, start: int) -> int:
    """After the last line of a command, which goes on past a backslash or a pipe, and inside quotes or brackets.

    One that never closes takes the rest of its cell, since nothing shows where its passwords end.
    """
    depth, until = 0, ""
    for match in _SHELL.finditer(code, start):
        until = match["until"] or until
        depth += (match[0] in "([{") - (match[0] in ")]}")
        if match[0] == "\n" and until:
            last = re.compile(rf"^[ \t]*+{until}[ \t]*+\n", re.MULTILINE).search(code, match.end())
            return last.end() if last else len(code)
        if match[0] == "\n" and depth <= 0:
            return match.end()
    return len(code)


def without_commands(code: str) -> str:
    """The Python in a cell. A `%` or `!` that begins a line of a string, or a `%` in brackets, is Python."""
    if not code.endswith("\n"):
        code += "\n"
    kept: list[str] = []
    done = at = statement = depth = 0
    is_line_start = True
    while True:
        command = _AT_LINE_START.match(code, at) if is_line_start else None
        if command and (not depth or command["shell"]):
            statement = at
        elif not (token := _PYTHON.search(code, at)):
            return "".join([*kept, code[done:]])
        elif not token["captures"] or depth:
            at, is_line_start = token.end(), token[0] == "\n"
            depth = max(0, depth + (token[0] in "([{") - (token[0] in ")]}"))
            statement = at if is_line_start and not depth else statement
            continue
        else:
            at = token.end() - 1
        kept.append(code[done:statement])
        done = at = statement = _command_end(code, at)
        is_line_start = True
