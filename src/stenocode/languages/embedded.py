"""Where code sits in documents of another kind, and in scripts that have no extension."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stenocode.languages import BY_ALIAS, LANGUAGES, Language
from stenocode.languages.definition import NEVER

MARKS = re.compile(r"``|<<.*>>|^\s*@\s*(?:%|$)|</?script|<!--|-->|\b(?:engine|lang)\b|^\s*%")
"""An edit to a line with one of these may move a document's chunks."""

_LINE_START, _LINE_END = r"(?<![^\r\n\ufeff])", r"(?:\r\n?|\n|\Z)"
_FENCE = re.compile(rf"{_LINE_START}([ \t>]*+)(`{{3,}}+)[ \t]*+([^\r\n]*+){_LINE_END}")
_ENGINE = re.compile(r"\{[ \t]*+(\w+)(?![\w.=])")
_OTHER_ENGINE = re.compile(r"\bengine[ \t]*+=[ \t]*+[\"']?(\w+)")
_ENGINE_OPTION = re.compile(r"(?:[ \t>]*+#\|.*\n){0,50}?[ \t>]*+#\|[ \t]*+engine[ \t]*+[:=][ \t]*+[\"']?(\w+)")
_SWEAVE = re.compile(rf"{_LINE_START}([ \t]*+)(?:<<([^\r\n]*)>>=[^\r\n]*+|@[ \t]*+(?:%[^\r\n]*+)?){_LINE_END}")
_SCRIPT = re.compile(
    rf"""<!--[\s\S]*?(?:-->|\Z)|{_LINE_START}[ \t]*+<script(?P<attributes>\s(?:[^<>"']|"[^"]*+"|'[^']*+')*+)?(?<!/)>"""
    rf"(?:[ \t]*+{_LINE_END})?(?P<code>[\s\S]*?)(?:</script\s*+>|\Z)"
)
_SCRIPT_KIND = re.compile(r"""\s(lang|type)\s*+=\s*+["']?(?:(?:text|application)/)?([\w+-]++)""")
_SHEBANG = re.compile(r"\ufeff?#![ \t]*+(?:\S*/)?(?:env[ \t]++(?:(?:-\S*+|\w++=\S*+)[ \t]++)*+(?:\S*/)?)?")
SHEBANG_CHARS = 256


class Chunk(NamedTuple):
    """`text[start:end]` is the code."""

    language: str | None  # None if it is not one of ours, or only shown.
    start: int
    end: int
    margin: str = ""  # The fence's indentation or quotation marks, which each line repeats.


def language_name(alias: str) -> str | None:
    return found.name if (found := BY_ALIAS.get(alias.lower())) else None


def _fenced(text: str) -> Iterator[Chunk]:
    opened: re.Match[str] | None = None
    language: str | None = None
    for fence in _FENCE.finditer(text):
        engine = _ENGINE.match(fence[3])
        if opened:
            # As in knitr, the header of a new cell ends one that was left open.
            closes = len(fence[2]) >= len(opened[2]) and (not fence[3].strip() or engine)
            if not closes:
                continue
            yield Chunk(language, opened.end(), fence.start(), opened[1])
            opened = None
            if not engine:
                continue
        if engine or "`" not in fence[3]:
            # knitr runs `{r, engine="bash"}` in the shell.
            named = engine and (_OTHER_ENGINE.search(fence[3]) or _ENGINE_OPTION.match(text, fence.end()) or engine)
            opened, language = fence, language_name(named[1]) if named else None
    if opened:
        yield Chunk(language, opened.end(), len(text), opened[1])


def _sweave(text: str) -> Iterator[Chunk]:
    marks = list(_SWEAVE.finditer(text))
    for mark, end in zip(marks, [*(each.start() for each in marks[1:]), len(text)], strict=False):
        if mark[2] is not None:
            named = _OTHER_ENGINE.search(mark[2]) or _ENGINE_OPTION.match(text, mark.end())
            yield Chunk(language_name(named[1] if named else "r"), mark.end(), end, mark[1])


def _scripts(text: str) -> Iterator[Chunk]:
    for block in _SCRIPT.finditer(text):
        if block["code"] is not None:
            kinds = dict(_SCRIPT_KIND.findall(block["attributes"] or ""))
            kind = kinds.get("lang") or kinds.get("type", "module")
            yield Chunk(language_name("js" if kind == "module" else kind), *block.span("code"))


class Host(NamedTuple):
    """A kind of document."""

    extensions: tuple[str, ...]
    aliases: tuple[str, ...]  # What editors call it.
    chunks: Callable[[str], Iterator[Chunk]]  # One that is left open runs to the end.
    spans: re.Pattern[str] = NEVER  # Code in its prose, with the groups `code`, `end` and perhaps `engine`.

    def inline(self, text: str, start: int, end: int, open_too: bool = False) -> Iterator[Chunk]:
        """The code in a stretch of prose. `open_too` includes a span that is still being typed."""
        for span in self.spans.finditer(text, start, end):
            if (span["end"] or open_too) and (language := language_name(span.groupdict().get("engine") or "r")):
                yield Chunk(language, *span.span("code"))


_IN_MARKDOWN = re.compile(
    r"(?<![`\\])(?<!`` )`(?:r|\{(?P<engine>\w++)\}) (?P<code>(?:[^`\n]|\n(?![ \t]*+\n)){0,2000}+)(?P<end>`)?"
)
_IN_SWEAVE = re.compile(r"\\Sexpr\{(?P<code>[^}\n]{0,2000}+)(?P<end>\})?")
HOSTS = (
    Host((".rmd", ".qmd", ".rmarkdown"), ("rmd", "rmarkdown", "quarto"), _fenced, _IN_MARKDOWN),
    Host((".rnw", ".snw"), ("rnoweb", "rsweave", "sweave"), _sweave, _IN_SWEAVE),
    Host((".vue", ".svelte"), ("vue", "svelte"), _scripts),
)
HOST_OF = {name: host for host in HOSTS for name in (*host.extensions, *host.aliases)}


def script_language(text: str) -> Language | None:
    """The language of the program that a text's first line names."""
    line = text[:SHEBANG_CHARS].partition("\n")[0]
    start = _SHEBANG.match(line)
    return start and next((each for each in LANGUAGES.values() if each.interpreter.match(line, start.end())), None)
