"""The code in R Markdown, Quarto and Jupyter documents. Standard library only."""

import json
import re
from typing import Any, NamedTuple

from stenocode.corpus.text import with_line_feeds

MARKDOWN_EXTENSIONS = (".rmd", ".qmd", ".rmarkdown")
EXTENSIONS = (*MARKDOWN_EXTENSIONS, ".ipynb")

_LANGUAGES = {"r": "r", "ir": "r", "rscript": "r", "webr": "r", "java": "java"}
_LANGUAGES |= dict.fromkeys(("python", "python2", "python3", "ipython", "ipython3", "pyodide"), "python")
_LANGUAGES |= dict.fromkeys(("js", "javascript", "node", "ojs"), "javascript")
_FENCE = re.compile(r"(?<![^\r\n\ufeff])([ \t>]*+)(`{3,}+)[ \t]*+([^\r\n]*+)(?:\r\n?|\n|\Z)")
_ENGINE = re.compile(r"\{[ \t]*+(\w+)(?![\w.=])")
_CELL_OPTION = re.compile(r"^(?:#|//)\|.*\n?", re.MULTILINE)
_MAGIC = re.compile(r"^[ \t]*+(?:%[A-Za-z]|![^=]|\?|[\w.]++\?{1,2}$|\w++ *+= *+[!%]).*\n?", re.MULTILINE)
_MAGICS_AROUND_PYTHON = ("time", "timeit", "capture", "prun")


class Cell(NamedTuple):
    """`text[start:end]` is the code between a cell's fences."""

    language: str
    start: int
    end: int
    margin: str = ""  # The fence's indentation or quotation marks, which each line repeats.


def cells(text: str) -> list[Cell]:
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
                found.append(Cell(language, opened.end(), fence.start(), opened[1]))
            opened = None
            if not engine:
                continue
        if engine or "`" not in fence[3]:
            opened, language = fence, _LANGUAGES.get(engine[1].lower()) if engine else None
    if opened and language:
        found.append(Cell(language, opened.end(), len(text), opened[1]))
    return found


def _markdown(text: str) -> list[tuple[str, str]]:
    found = []
    for cell in cells(text):
        lines = text[cell.start : cell.end].split("\n")
        code = "\n".join("" if line == cell.margin.rstrip() else line.removeprefix(cell.margin) for line in lines)
        found.append((cell.language, code))
    return found


def _jupyter(notebook: Any) -> list[tuple[str, str]]:
    metadata = notebook.get("metadata") or {}
    kernel = metadata.get("kernelspec") or {}
    named = kernel.get("language") or (metadata.get("language_info") or {}).get("name")
    default = _LANGUAGES.get(named.lower()) if named else _LANGUAGES.get(kernel.get("name", ""), "python")
    found = []
    for sheet in notebook.get("worksheets") or [notebook]:  # Format 3 has worksheets, and calls the source "input".
        for cell in sheet["cells"]:
            if cell.get("cell_type") != "code":
                continue
            language, code = default, with_line_feeds("".join(cell.get("source") or cell.get("input") or ""))
            if magic := re.match(r"\s*%%(\w+).*\n?", code):
                language = default if magic[1] in _MAGICS_AROUND_PYTHON else _LANGUAGES.get(magic[1].lower())
                code = code[magic.end() :]
            if language:
                # JSON can spell half of a surrogate pair, which no file can hold.
                code = code.encode(errors="replace").decode()
                found.append((language, _MAGIC.sub("", code) if language == "python" else code))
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
