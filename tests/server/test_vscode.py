import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from benchmarks.code_server import EXTENSION, code_server
from tests.server import late
from tests.server.samples import LINE, PYTHON, TYPED, events
from tests.server.scripted import COMMAND

# For each file: its text, the keys, and what they must give. A name made from `q` tells all that the model was shown.
REPLAYS = {
    "a.py": (
        "password = Trueish = 0\n",
        "d total(q):<Alt+j>n = l(q)<Alt+j>i n:<Alt+j>pass<think><Enter><Backspace>x = dict(<Alt+j>a=l(q<Alt+j>b=0.5"
        "<think><Enter>c=True<think><Enter>d=1<see )><Control+End><Enter>r s.size(q)<Alt+j><Alt+k><Enter>"
        "t 1<Alt+j><Control+z>0<Enter>t q<Alt+j><ArrowUp><End> + 1<Control+End>",
        "password = Trueish = 0\ndef total(Q):\n    n = len(Q)\n    if n:\n        pass\n    x = dict(\n"
        "        a=len(Q)\n        b=0.5\n        c=True\n        d=1\n    )\n    raise self.size(Q)\n\n"
        "    t 10\n    return Q + 1\nreturn done\n",
    ),
    "b.js": (
        "let total;\r\n",
        "i (q) {<Alt+j>x = tot<think><Enter>i (q)<Alt+j>t 1;<Alt+j>f(() => {"
        "<Alt+j>t q;<Alt+j>g();<see }><Control+End><Enter>",
        "let total;\nif (Q) {\n    x = tot\n    if (Q)\n        return 1;\n    f(() => {\n"
        "        return Q;\n        g();\n    })\n}\nreturn done\n",
    ),
    "c.R": (
        "r s.a(q)\nr s.b(q)\n",
        "<ArrowUp><Control+Shift+ArrowUp><Alt+j><Alt+k>x<Escape><Escape><Control+End>"
        "<ArrowUp><ArrowUp><ArrowUp><ArrowUp><Alt+k><Control+End>",
        "r self.a(Q)\nx\nraise self.b(Q)\nx\nreturn done\n",
    ),
}
needs_code_server = pytest.mark.skipif("CODE_SERVER" not in os.environ, reason="run infra/vscode/test.sh")


@needs_code_server
def test_typing_in_vscode(model_home, project, tmp_path):
    (project / "a.py").write_text("# 😀\npassing_by = 0\n" + PYTHON, encoding="utf-8", newline="\r\n")
    sources = [("markdown", "Prose"), ("code", PYTHON), ("code", "")]
    cells = [{"cell_type": kind, "source": text, "metadata": {}, "outputs": []} for kind, text in sources]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4, "nbformat_minor": 2}
    (project / "b.ipynb").write_text(json.dumps(notebook))
    (project / "d.js").write_text("let amount;\n")
    (project / "c.Rmd").write_text("Prose\n```{r}\n" + "total <- ledger_total(amount)\n" * 6)
    (project / "E.java").write_text("int nullable;\n")
    (project / "f.R").write_text("TRUEs <- 1\n")
    with code_server(tmp_path / "code", f"echo started >>../starts; exec {shlex.join(COMMAND)}") as address:
        subprocess.run(["node", EXTENSION / "browser-test.js", address, project, LINE, TYPED], check=True, timeout=600)
    assert {"accepted", "cancelled"} <= {event["outcome"] for event in events(model_home, "suggest")}
    assert {"kept", "repaired"} <= {event["outcome"] for event in events(model_home, "expand")}


@needs_code_server
def test_the_text_does_not_depend_on_how_late_the_answers_are(model_home, tmp_path):
    script, texts = json.dumps({name: keys for name, (_, keys, _) in REPLAYS.items()}), []
    with code_server(tmp_path / "code", f'exec {shlex.join(late.COMMAND)} "$(basename "$(pwd)")"') as address:
        for seed in range(4):
            (project := tmp_path / str(seed)).mkdir()
            for name, (text, _, _) in REPLAYS.items():
                (project / name).write_text(text, newline="")
            subprocess.run(["node", EXTENSION / "replay-test.js", address, project, script], check=True, timeout=600)
            texts.append({name: (project / name).read_text() for name in REPLAYS})
            found = {name: re.sub(r"q[0-9a-f]{8}", "Q", text) for name, text in texts[-1].items()}
            assert found == {name: wanted for name, (_, _, wanted) in REPLAYS.items()}
            assert texts[-1] == texts[0]


def opening_blocks(path, language, lines):
    """The lines below which the extension indents."""
    # Laying out a line calls nothing of the editor's, so its module can be empty.
    script = """
    const Module = require("module"), load = Module._load;
    Module._load = (name, ...rest) => (["vscode", "./edits"].includes(name) ? {} : load(name, ...rest));
    const { layOut } = require("./opening"), [path, languageId, lines] = JSON.parse(process.argv[1]);
    const isDeeper = (line, row) => layOut({ uri: { path }, languageId }, lines, row, line.length).isDeeper;
    console.log(JSON.stringify(lines.filter(isDeeper)));
    """
    if not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    return json.loads(
        subprocess.check_output(["node", "-e", script, json.dumps([path, language, lines])], cwd=EXTENSION)
    )


def test_only_a_head_without_its_body_opens_a_block():
    heads = ["if (f(a) && g(b))", "i (q)", "} else if (a)", "else", "for (let i = f(); ; )", r"while (/\)/.test(a))"]
    wholes = ["if (err) return done(err)", "i (q) t f(1)", "while (f(a)) step()", "if (a) b();"]
    assert opening_blocks("a.js", "javascript", heads + wholes) == heads


@pytest.mark.parametrize(
    ("path", "start", "code", "end"),
    [("a.Rmd", "```{r}", "a +", "```"), ("a.Rnw", "<<b>>=", "a +", "@"), ("a.vue", "<script>", "else", "</script>")],
)
def test_prose_opens_no_block(path, start, code, end):
    assert opening_blocks(path, "plaintext", ["Before:", start, code, end, "After:"]) == [code]
