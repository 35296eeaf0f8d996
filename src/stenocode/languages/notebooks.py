"""The code in R Markdown, Quarto and Jupyter documents. Standard library only."""

import json
import re
from typing import Any, NamedTuple

from stenocode.decoding import with_line_feeds
from stenocode.languages import BY_ALIAS
from stenocode.languages.magics import without_commands

MARKDOWN_EXTENSIONS = (".rmd", ".qmd", ".rmarkdown")
EXTENSIONS = (*MARKDOWN_EXTENSIONS, ".ipynb")

_LANGUAGES = {alias: language.name for alias, language in BY_ALIAS.items()}
_FENCE = re.compile(r"(?<![^\r\n\ufeff])([ \t>]*+)(`{3,}+)[ \t]*+([^\r\n]*+)(?:\r\n?|\n|\Z)")
_ENGINE = re.compile(r"\{[ \t]*+(\w+)(?![\w.=])")
_CELL_OPTION = re.compile(r"^(?:#|//)\|.*\n?", re.MULTILINE)
_OTHER_ENGINE = re.compile(r"\bengine[ \t]*+=[ \t]*+[\"']?(\w+)")
_ENGINE_OPTION = re.compile(r"(?:[ \t>]*+#\|.*\n){0,50}?[ \t>]*+#\|[ \t]*+engine[ \t]*+[:=][ \t]*+[\"']?(\w+)")
# Colab allows comments above a cell's magic. Databricks and Zeppelin write theirs with one percent sign.
_CELL_MAGIC = re.compile(
    r"(?:\s*+(?:#|//).*+)*+\s*+(?:%%[ \t]?(\w+)|%(sh|md|fs|scala|python|pyspark|r)\b|%(sql|bash)(?=[ \t]*+\n)).*\n?"
)
_LINE_MAGIC = re.compile(r"^[ \t]*+%[A-Za-z]++(?:[ \t](?:.*\\\n)*+.*)?$\n?", re.MULTILINE)
_MAGICS_AROUND_CODE = ("time", "timeit", "capture", "prun", "pyspark")
_OTHER_KERNELS = re.compile(r"(?i)bash|z?sh$|powershell|\w*sql|julia|scala|octave|matlab|\.net")


class Chunk(NamedTuple):
    """`text[start:end]` is the code between a cell's fences."""

    language: str
    start: int
    end: int
    margin: str = ""  # The fence's indentation or quotation marks, which each line repeats.


def cells(text: str) -> list[Chunk]:
    """The cells of an R Markdown or Quarto text that are in a supported language. An open cell runs to the end."""
    found = []
    opened: re.Match[str] | None = None
    language: str | None = None
    for fence in _FENCE.finditer(text):
        engine = _ENGINE.match(fence[3])
        if opened:
            # As in knitr, the header of a new cell ends one that was left open.
            closes = len(fence[2]) >= len(opened[2]) and (not fence[3].strip() or engine)
            if not closes:
                continue
            if language:
                found.append(Chunk(language, opened.end(), fence.start(), opened[1]))
            opened = None
            if not engine:
                continue
        if engine or "`" not in fence[3]:
            # knitr runs `{r, engine="bash"}` in the shell.
            named = engine and (_OTHER_ENGINE.search(fence[3]) or _ENGINE_OPTION.match(text, fence.end()) or engine)
            opened, language = fence, _LANGUAGES.get(named[1].lower()) if named else None
    if opened and language:
        found.append(Chunk(language, opened.end(), len(text), opened[1]))
    return found


def _code(language: str | None, cell: str) -> list[tuple[str, str]]:
    """A cell without its magics, in the language that they give it. Nothing if that is not one of ours."""
    start = 0
    while language and (magic := _CELL_MAGIC.match(cell, start)):
        name, start = magic[magic.lastindex or 0].lower(), magic.end()
        language = language if name in _MAGICS_AROUND_CODE else _LANGUAGES.get(name)
    if language and BY_ALIAS[language].has_shell_lines:
        return [(language, without_commands(cell[start:]))]
    return [(language, _LINE_MAGIC.sub("", cell[start:]))] if language else []


def _markdown(text: str) -> list[tuple[str, str]]:
    found = []
    for cell in cells(text):
        lines = text[cell.start : cell.end].split("\n")
        code = "\n".join("" if line == cell.margin.rstrip() else line.removeprefix(cell.margin) for line in lines)
        found += _code(cell.language, code)
    return found


def _cell_language(cell: Any, default: str | None) -> str | None:
    """Editors let a cell differ from its notebook."""
    metadata = cell.get("metadata") or {}
    named = (metadata.get("vscode") or {}).get("languageId") or metadata.get("language") or metadata.get("kernel")
    return _LANGUAGES.get(named.lower()) if named and isinstance(named, str) else default


def _jupyter(notebook: Any) -> list[tuple[str, str]]:
    metadata = notebook.get("metadata") or {}
    kernel = metadata.get("kernelspec") or {}
    named, name = kernel.get("language") or (metadata.get("language_info") or {}).get("name"), kernel.get("name", "")
    default = _LANGUAGES.get((named or name).lower(), None if named or _OTHER_KERNELS.match(name) else "python")
    found = []
    for sheet in notebook.get("worksheets") or [notebook]:  # Format 3 has worksheets, and calls the source "input".
        for cell in sheet["cells"]:
            if cell.get("cell_type") == "code":
                code = with_line_feeds("".join(cell.get("source") or cell.get("input") or ""))
                # JSON can spell half of a surrogate pair, which no file can hold.
                found += _code(_cell_language(cell, default), code.encode(errors="replace").decode())
    return found


def code_by_language(text: str, extension: str) -> dict[str, str]:
    """A document's cells joined, without prose, options or outputs. ValueError if it is no notebook."""
    try:
        found = _markdown(text) if extension in MARKDOWN_EXTENSIONS else _jupyter(json.loads(text))
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("not in Jupyter's format") from error
    grouped: dict[str, list[str]] = {}
    for language, code in found:
        if (code := _CELL_OPTION.sub("", code)).strip():
            grouped.setdefault(language, []).append(code.lstrip("\n").rstrip())
    return {language: "\n\n".join(parts) + "\n" for language, parts in grouped.items()}
