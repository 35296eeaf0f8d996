import json
import random

import pytest

from stenocode.languages.embedded import HOST_OF
from stenocode.languages.magics import without_commands
from stenocode.languages.notebooks import code_by_language

DOCUMENT = """---
title: x
---
Inline `r 1 + 1` and ```not a fence```.
```{r setup, include=FALSE}
#| echo: false
a <- 1
```
```r
only_shown <- 1
```
````markdown
```{r}
example <- 1
```
````
1. In a list:
    ```{R}
    if (a) {
      b
    }
    ```
```{bash}
ls
```
```{python}
c = 3
```{r}
open <- 4"""


cells = HOST_OF[".rmd"].chunks


def test_cells_of_a_document():
    assert code_by_language(DOCUMENT, ".qmd") == {
        "r": "1 + 1\n\na <- 1\n\nif (a) {\n  b\n}\n\nopen <- 4\n",
        "python": "c = 3\n",
    }


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_positions_are_offsets_into_the_text_as_given(end):
    text = "\ufeff```{r}\nx\n```\n😀\n```{python}\n".replace("\n", end)
    assert [(cell.language, text[cell.start : cell.end]) for cell in cells(text)] == [("r", f"x{end}"), ("python", "")]


def test_jupyter_keeps_code_only():
    sources = [
        "%matplotlib inline\n!pip install x\na = (1\n  % b)\nlen?",
        "%%bash\nls",
        "%%R -i a\nx <- 1",
        "%%time\nf()",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": s.splitlines(True), "outputs": ["out"]} for s in sources]}
    notebook["cells"].append({"cell_type": "markdown", "source": "words"})
    assert code_by_language(json.dumps(notebook), ".ipynb") == {"python": "a = (1\n  % b)\n\nf()\n", "r": "x <- 1\n"}


@pytest.mark.parametrize(("kernel", "expected"), [("R", {"r": "x\n"}), ("julia", {})])
def test_the_kernel_gives_the_language(kernel, expected):
    sheets = [{"cells": [{"cell_type": "code", "input": "x"}]}]
    notebook = {"metadata": {"kernelspec": {"language": kernel}}, "worksheets": sheets}
    assert code_by_language(json.dumps(notebook), ".ipynb") == expected


def notebook_of(*sources, **metadata):
    listed = [{"cell_type": "code", "source": source, "metadata": metadata} for source in sources]
    return json.dumps({"cells": listed})


COMMANDS = [
    "!mysql -u root \\\n  --password Juniper6Kettle \\\n  shop",
    "!mysql -u root \\ \n  Juniper6Kettle",
    '!curl -d \'{\n  "pw": "Juniper6Kettle"\n}\' localhost',
    '!psql -c "ALTER USER bo\n  PASSWORD Juniper6Kettle"',
    "!echo hello |\n  login Juniper6Kettle &&\n  ls",
    "!cat > .env <<'EOF'\nA=Juniper6Kettle\n\nEOF",
    "!echo it's \\\n  Juniper6Kettle",
    "!echo :( Juniper6Kettle",
    "!!ls \\\n  Juniper6Kettle",
    "rows = !mysql \\\n  Juniper6Kettle",
    "first, self.rest = !login Juniper6Kettle",
    'out["a"]: list = !login \\\n  Juniper6Kettle',
    "rows = %sql postgresql://db \\\n  Juniper6Kettle",
    "%env A=Juniper6Kettle",
    '%time login(\n  "Juniper6Kettle"\n)',
    "pip install --index-url \\\n  Juniper6Kettle",
    "export A=Juniper6Kettle",
    "np.*load*?",
]
PYTHON = [
    "a = (1\n  %b)",
    "same = (a\n  != b)",
    'text = """\n!important\n%s of them\nx = !y\n"""',
    'print("a = %s" % b)  # c = !d',
    "c = a \\\n  %b",
    "env = run if cat else ls",
    "env -= 1",
    "cat in pets",
    "a %= 3",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_is_left_out_whole(command):
    assert code_by_language(notebook_of(f"a = 1\n{command}\nb = 'x'"), ".ipynb") == {"python": "a = 1\nb = 'x'\n"}
    assert code_by_language(notebook_of(command.replace("\n", "\r\n")), ".ipynb") == {}
    assert code_by_language(f"```{{python}}\n{command}\nb = 2\n```", ".qmd") == {"python": "b = 2\n"}


def test_only_python_is_left_of_any_mixture():
    draw = random.Random(0)
    for _ in range(500):
        lines = draw.choices(COMMANDS + PYTHON, k=6)
        kept = "".join(f"{line}\n" for line in lines if line in PYTHON)
        assert code_by_language(notebook_of("\n".join(lines)), ".ipynb").get("python", "") == kept


@pytest.mark.parametrize(
    "first",
    ["%%bash", "\n  %%sh", "#@title Set up\n%%bash", "%%time\n%%bash", "%% sql", "%%writefile .env", "%sh", "%sql"],
)
def test_a_cell_in_another_language_is_left_out(first):
    assert code_by_language(notebook_of(f"{first}\nA=Juniper6Kettle"), ".ipynb") == {}


def test_a_cell_or_a_kernel_may_say_that_it_is_shell():
    assert code_by_language(notebook_of("A=b", vscode={"languageId": "shellscript"}), ".ipynb") == {}
    notebook = json.loads(notebook_of("A=b")) | {"metadata": {"kernelspec": {"name": "bash"}}}
    assert code_by_language(json.dumps(notebook), ".ipynb") == {}


@pytest.mark.parametrize("header", ["{r, engine='bash'}", '{r load, engine = "sql"}', "{r}\n#| engine: bash", "{sh}"])
def test_a_chunk_for_another_engine_is_left_out(header):
    assert code_by_language(f"```{header}\nA=b\n```\n```{{r}}\nx <- 1\n```", ".rmd") == {"r": "x <- 1\n"}


@pytest.mark.parametrize("command", ["!cat <<eof\nsunshine\neof", "!cat <<'END1'\nsunshine\nEND1", "!login <<< YES"])
def test_a_here_document_ends_at_its_word_in_any_spelling(command):
    assert without_commands(f"{command}\nx = 1\n") == "x = 1\n"
