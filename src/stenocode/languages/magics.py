"""IPython's magics: which language a cell is in, and its shell lines, however many lines they take."""

import re

from stenocode.languages import BY_EXTENSION
from stenocode.languages.embedded import language_name, script_language
from stenocode.languages.f_strings import STRINGS

# Colab allows comments above a cell's magic. Databricks and Zeppelin write theirs with one percent sign.
_CELL_MAGIC = re.compile(
    r"(?:\s*+(?:#|//).*+)*+\s*+(?:%%[ \t]?(\w+)|%(sh|md|fs|scala|python|pyspark|r)\b|%(sql|bash)(?=[ \t]*+\n))(.*)\n?"
)
_AROUND_CODE = frozenset(
    """time timeit capture prun pyspark debug memit mprun snakeviz pyinstrument scalene px ipytest black ruff
    pycodestyle flake8 local""".split()
)
_FILE_EXTENSION = re.compile(r"(\.\w++)[\"']?(?:\s++-[\w-]++)*+\s*+$")
# IPython also runs these with no % or ! before them.
_COMMANDS = "pip3?|conda|mamba|cd|ls|cat|cp|mv|rm|mkdir|env|set_env|export|run|sql|git|curl|wget|echo|sudo"
_AT_LINE_START = re.compile(
    r"[ \t]*+(?:(?P<shell>!(?!=))|%++[A-Za-z]|\?|[\w.*]++\?{1,2}[ \t]*+$"
    rf"|(?:{_COMMANDS})[ \t]++(?!(?:if|in|is|or|and|not)\b)(?:[\w~$\"']|[-./]++[\w/]))",
    re.MULTILINE,
)
_PYTHON = re.compile("|".join([r"#.*|\\\n|[\n()\[\]{}]", *STRINGS]) + r"|(?P<captures>[=:][ \t]*+(?:!(?!=)|%[A-Za-z]))")
_SHELL = re.compile(
    r"(?:\\|\||&&)[ \t]*+\n|\\.|<<<|<<-? ?['\"]?(?P<until>[A-Za-z_]\w*+)['\"]?|[\n()\[\]{}]"
    r"|\w'(?:s|t|re|ll|ve|d|m) |:\(|(?<= )# [^\\\n]*+"  # Words that open nothing.
    r"""|'[^']*+'?|"(?:[^"\\]|\\[\s\S])*+"?"""
)


def cell_body(language: str | None, cell: str) -> tuple[str | None, int]:
    """The language that a cell's magics give it, if that is one of ours, and the offset after them."""
    start = 0
    while language and (magic := _CELL_MAGIC.match(cell, start)):
        name, arguments, start = (magic[1] or magic[2] or magic[3]).lower(), magic[4], magic.end()
        if name in ("writefile", "file"):
            found = (extension := _FILE_EXTENSION.search(arguments)) and BY_EXTENSION.get(extension[1].lower())
            language = found.name if found else None
        elif name not in _AROUND_CODE:
            found = script_language(f"#!env {arguments if name == 'script' else name}")
            language = found.name if found else language_name(name)
    return language, start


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
