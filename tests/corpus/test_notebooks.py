import json
import random

import pytest

from stenocode.corpus.notebooks import cells, code_by_language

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


def test_cells_of_a_document():
    assert code_by_language(DOCUMENT, ".qmd") == {"r": "a <- 1\n\nif (a) {\n  b\n}\n\nopen <- 4\n", "python": "c = 3\n"}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_positions_are_offsets_into_the_text_as_given(end):
    text = "\ufeff```{r}\nx\n```\n😀\n```{python}\n".replace("\n", end)
    assert [(cell.language, text[cell.start : cell.end]) for cell in cells(text)] == [("r", f"x{end}"), ("python", "")]


def test_cells_never_overlap():
    draw = random.Random(0)
    for _ in range(1000):
        text = "".join(draw.choices(["```", "`", "{r}", "{python}", "\n", "\n", "\r\n", " ", ">", "x"], k=30))
        ends = [end for cell in cells(text) for end in (cell.start, cell.end)]
        assert ends == sorted(ends) and all(end <= len(text) for end in ends)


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
