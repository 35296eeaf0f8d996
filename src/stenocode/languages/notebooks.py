"""The code of a Jupyter notebook or of a document with chunks, for the corpus. Standard library only."""

import json
import re
from typing import Any

from stenocode.decoding import with_line_feeds
from stenocode.languages import LANGUAGES
from stenocode.languages.embedded import HOST_OF, HOSTS, Host, language_name
from stenocode.languages.magics import cell_body, without_commands

EXTENSIONS = (*(extension for host in HOSTS for extension in host.extensions), ".ipynb")

# Quarto's options, and Sweave's references to other chunks.
_NO_CODE = re.compile(r"^(?:(?:#|//)\|.*|[ \t]*+<<[^<>\n]*+>>[ \t]*+$)\n?", re.MULTILINE)
_LINE_MAGIC = re.compile(r"^[ \t]*+%[A-Za-z]++(?:[ \t](?:.*\\\n)*+.*)?$\n?", re.MULTILINE)
_OTHER_KERNELS = re.compile(r"(?i)bash|z?sh$|powershell|\w*sql|julia|scala|octave|matlab|\.net")


def _code(language: str | None, cell: str) -> list[tuple[str, str]]:
    """A cell without its magics, in the language that they give it. Nothing if that is not one of ours."""
    language, start = cell_body(language, cell)
    if language and LANGUAGES[language].has_shell_lines:
        return [(language, without_commands(cell[start:]))]
    return [(language, _LINE_MAGIC.sub("", cell[start:]))] if language else []


def _hosted(text: str, host: Host) -> list[tuple[str, str]]:
    chunks, prose = [], 0
    for chunk in host.chunks(text):
        chunks += [*host.inline(text, prose, chunk.start), chunk]
        prose = chunk.end
    found = []
    for chunk in [*chunks, *host.inline(text, prose, len(text))]:
        lines = text[chunk.start : chunk.end].split("\n")
        code = "\n".join("" if line == chunk.margin.rstrip() else line.removeprefix(chunk.margin) for line in lines)
        found += _code(chunk.language, code)
    return found


def _cell_language(cell: Any, default: str | None) -> str | None:
    """Editors let a cell differ from its notebook."""
    metadata = cell.get("metadata") or {}
    named = (metadata.get("vscode") or {}).get("languageId") or metadata.get("language") or metadata.get("kernel")
    return language_name(named) if named and isinstance(named, str) else default


def _jupyter(notebook: Any) -> list[tuple[str, str]]:
    metadata = notebook.get("metadata") or {}
    kernel = metadata.get("kernelspec") or {}
    named, name = kernel.get("language") or (metadata.get("language_info") or {}).get("name"), kernel.get("name", "")
    default = language_name(named or name) or (None if named or _OTHER_KERNELS.match(name) else "python")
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
        found = _hosted(text, HOST_OF[extension]) if extension in HOST_OF else _jupyter(json.loads(text))
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise ValueError("not in Jupyter's format") from error
    grouped: dict[str, list[str]] = {}
    for language, code in found:
        if (code := _NO_CODE.sub("", code)).strip():
            grouped.setdefault(language, []).append(code.lstrip("\n").rstrip())
    return {language: "\n\n".join(parts) + "\n" for language, parts in grouped.items()}
