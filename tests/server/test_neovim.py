import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.server import late
from tests.server.samples import LINE, PYTHON, TYPED, events
from tests.server.scripted import COMMAND

HERE = Path(__file__).parent
PLUGIN = HERE.parents[1] / "infra" / "neovim"
# A name made from `q` tells all that the model was shown.
KEYS = (
    "God total(q):<C-j>n = le<C-x><C-o>(q)<think><CR>x = l()<Left><C-j>q=True<think><CR>y=0.5<Esc>"
    "Gor s.size(q)<C-j><C-l>t q<C-j>gone<Esc>uu"
)
TEXT = (
    "lengths = Trueish = 0\ndef total(Q):\n    n = lengths(q)\n    x = len(\n        q=True\n        y=0.5\n    )\n"
    "    raise self.size(Q)\nt q\n"
)

pytestmark = pytest.mark.skipif(
    not shutil.which("nvim") and not os.environ.get("CI"), reason="see infra/neovim/provide.sh"
)


@pytest.fixture(autouse=True)
def neovim_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def test_typing_in_neovim(model_home, project):
    (project / "a.py").write_text("# \f😀\n" + PYTHON, encoding="utf-8", newline="\r\n")
    command = ["nvim", "--clean", "-l", HERE / "neovim.lua", PLUGIN, *COMMAND, project / "a.py", LINE, TYPED]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=240, stdin=subprocess.DEVNULL)
    assert ran.returncode == 0, ran.stderr
    assert [event["outcome"] for event in events(model_home, "expand")] == [
        "repaired",
        "kept",
        "kept",
        "repaired",
        "not_generated",
        "kept",
    ]
    assert {"accepted", "partly_accepted", "cancelled"} <= {event["outcome"] for event in events(model_home, "suggest")}


def test_the_text_does_not_depend_on_how_late_the_answers_are(model_home, project):
    files, editors = [project / f"{seed}.py" for seed in range(4)], []
    for seed, file in enumerate(files):
        file.write_text("lengths = Trueish = 0\n")
        command = ["nvim", "--clean", "-l", HERE / "neovim_replay.lua", PLUGIN, file, KEYS, *late.COMMAND, str(seed)]
        editors.append(subprocess.Popen(command, stdin=subprocess.DEVNULL))
    assert [editor.wait(240) for editor in editors] == [0] * len(files)
    prompt, *others = (file.read_text() for file in files)
    assert re.sub(r"q[0-9a-f]{8}", "Q", prompt) == TEXT
    assert others == [prompt] * len(others)
