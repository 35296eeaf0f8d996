import json
import random
import re
from pathlib import Path

import pytest

from stenocode.languages import LANGUAGES
from stenocode.languages.embedded import HOSTS, script_language
from stenocode.languages.notebooks import code_by_language
from stenocode.server.buffers import Buffer, Point
from stenocode.server.documents import Cell, OpenFile

SWEAVE = """\\section{It's \\Sexpr{nrow(a)}}
<<load, echo=FALSE>>=
b <- 1
<<earlier>>
@ % its end
<<engine="bash">>=
ls \\Sexpr{no}
@
<<>>=
c <- 2
"""
COMPONENT = """<!--
<script>old()</script>
-->
<script setup lang="ts" generic="T extends A<B>">
const a = <T>b
</script>
<template><p>It's {{ c }}</p></template>
<script type="application/ld+json">
{"d": 1}
</script>
<script lang="coffee">
e = -> 1
</script>
<script context="module">f()
  g()
</script>
"""
MARKDOWN = """The mean is `r mean(a)`, or `{python} b.mean()`, not `rm x`, `{bash} ls` or `` `r shown` ``.
```{bash}
echo `r no`
```
```{python}
%%bash
ls
```
"""


@pytest.mark.parametrize(
    ("name", "text", "code", "rows"),
    [
        ("a.Rnw", SWEAVE, {"r": "nrow(a)\n\nb <- 1\n\nc <- 2\n"}, {2: "r", 3: "r", 9: "r", 10: "r"}),
        (
            "a.vue",
            COMPONENT,
            {"typescript": "const a = <T>b\n", "javascript": "f()\n  g()\n"},
            {4: "typescript", 14: "javascript"},
        ),
        ("a.qmd", MARKDOWN, {"r": "mean(a)\n", "python": "b.mean()\n"}, {}),
    ],
)
def test_the_corpus_and_the_editor_find_the_code(name, text, code, rows):
    assert code_by_language(text, Path(name).suffix.lower()) == code
    cell = Cell(Buffer(f"file:///{name}", text.replace("\n", "\r\n"), 0), "plaintext")
    assert {
        row: found.name for row in range(20) if row < len(cell.buffer.lines) and (found := cell.language_at(row))
    } == rows


def test_an_edit_to_a_tag_changes_the_language():
    cell = Cell(Buffer("file:///a.svelte", "<script>\nlet a\n</script>", 0), "svelte")
    assert cell.language_at(1).name == "javascript"
    cell.buffer.replace(Point(0, 7), Point(0, 7), " lang=ts")
    assert cell.language_at(1).name == "typescript"


def test_inline_code_sees_the_chunks_around_it():
    cell = Cell(Buffer("file:///a.Rmd", "```{r}\na\n```\nIs `r f(a)` or `r g\n```{r}\nb\n```", 0), "rmd")
    document = OpenFile("file:///a.Rmd", None, [cell])
    found = {column: place for column in range(20) if (place := document.inline(cell, Point(3, column)))}
    assert list(found) == [6, 7, 8, 9, 10, 18, 19] and not document.inline(cell, Point(1, 0), "`r a`", True)
    assert (found[8].lead, found[8].sides(), found[8].trail) == ("Is `r ", ("a\nf(", "a)\nb"), "` or `r g")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ('<script lang="ts">f(a^)</script> <p>', ('<script lang="ts">', "f(a)", "</script> <p>")),
        ("<script>^</script>", ("<script>", "", "</script>")),
        ("<script>f(^a)\ng()\n</script>", ("<script>", "f(a)", "")),
        ("<script>\nf()\n  g(^)</script>", ("", "  g()", "</script>")),
        ("<script se^tup>f(a)</script>", None),
        ("<script>f(a)</script><p>b^", None),
        ("<script>\nf()\n ^ </script>", None),
        ('<script lang="coffee">f ^a</script>', None),
        ("<!--\n<script>f(^a)</script>\n-->", None),
    ],
)
def test_code_beside_its_tag_is_served(text, parts):
    cell = Cell(Buffer("file:///a.vue", text.replace("^", ""), 0), "vue")
    document, caret = OpenFile("file:///a.vue", None, [cell]), Point(0, 0).after(text.partition("^")[0])
    place = document.inline(cell, caret)
    assert (place and (place.lead, place.line, place.trail)) == parts
    if place:
        cell.buffer.replace(caret, caret, "typed")
        assert document.inline(cell, caret.after("typed")).head == place.head + "typed"


def test_a_fence_hides_no_secret_from_the_rules():
    lines = ["```{ojs}", "password = `sunshine`", "```"]
    assert Buffer("file:///a.qmd", "\n".join(lines), 0).redacted() == [lines[0], "password = ``", lines[2]]


@pytest.mark.parametrize(
    ("line", "language"),
    [
        ("#!/usr/bin/python3.11 -u\r", "python"),
        ("\ufeff#! /usr/bin/env -S A=b python", "python"),
        ("#!/usr/bin/env -S uv run --script", "python"),
        ("#!/usr/bin/env node", "javascript"),
        ("#!/usr/bin/env -S deno run -A", "typescript"),
        ("#!/usr/bin/env Rscript", "r"),
        ("#!/usr/bin/java --source 17", "java"),
        ("#!/usr/bin/env ruby", None),
        ("#!/opt/python/bin/bash", None),
        ("# python", None),
    ],
)
def test_a_shebang_names_the_language(line, language):
    assert script_language(f"{line}\nx = 1\n") is LANGUAGES.get(language)
    assert Cell(Buffer("file:///bin/tool", f"{line}\nx = 1\n", 0), "text").language_at(1) is LANGUAGES.get(language)


@pytest.mark.parametrize(
    ("magic", "language"),
    [
        ("%%prun -s cumulative", "python"),
        ("%%memit", "python"),
        ("%%capture\n%%script python3 --bg", "python"),
        ("%%writefile -a 'src/a.py'", "python"),
        ("%%file a.ts", "typescript"),
        ("%%R -i a", "r"),
        ("%%writefile a.sh", None),
        ("%%script bash", None),
        ("%%sql", None),
    ],
)
def test_a_magic_gives_its_cell_a_language(magic, language):
    text = f"{magic}\nx = 1"
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": text}]})
    assert code_by_language(notebook, ".ipynb") == ({language: "x = 1\n"} if language else {})
    cell = Cell(Buffer("vscode-notebook-cell:/a.ipynb#1", text, 0), "python")
    assert (cell.language_at(0), cell.language_at(text.count("\n"))) == (None, LANGUAGES.get(language))


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.extensions[0])
def test_chunks_are_in_order_whatever_the_text(host):
    pieces = ["```", "`", "`r ", "{r}", "<<a>>=", "@", "\\Sexpr{", "}", "<script", ">", "</script>", "<!--", "-->", '"']
    draw = random.Random(0)
    for _ in range(1000):
        text = "".join(draw.choices([*pieces, *"\n\n\n\n x", "\r\n"], k=30))
        ends = [0, *(end for chunk in host.chunks(text) for end in (chunk.start, chunk.end)), len(text)]
        assert ends == sorted(ends)
        assert all(code.strip() for code in code_by_language(text, host.extensions[0]).values())


@pytest.mark.parametrize("client", ["neovim/lua/stenocode/init.lua", "vscode/extension.js", "vscode/package.json"])
def test_the_editor_clients_start_for_every_language(client):
    named = set(
        re.findall(r"""(?:['"]|onLanguage:)(\w+)['"]""", (Path(__file__).parents[2] / "infra" / client).read_text())
    )
    assert named >= LANGUAGES.keys() and all(named.intersection(host.aliases) for host in HOSTS)
