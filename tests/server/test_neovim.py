import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.server.samples import LINE, PYTHON, TYPED, events
from tests.server.scripted import COMMAND

HERE = Path(__file__).parent


@pytest.mark.skipif(not shutil.which("nvim") and not os.environ.get("CI"), reason="see infra/neovim/provide.sh")
def test_typing_in_neovim(model_home, project, tmp_path):
    (project / "a.py").write_text("# \f😀\n" + PYTHON, encoding="utf-8", newline="\r\n")
    plugin = HERE.parents[1] / "infra" / "neovim"
    command = ["nvim", "--clean", "-l", HERE / "neovim.lua", plugin, *COMMAND, project / "a.py", LINE, TYPED]
    env = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")}
    ran = subprocess.run(command, capture_output=True, text=True, timeout=240, env=env, stdin=subprocess.DEVNULL)
    assert ran.returncode == 0, ran.stderr
    assert [event["outcome"] for event in events(model_home, "expand")] == ["repaired", "kept", "kept"]
    assert {"accepted", "partly_accepted", "cancelled"} <= {event["outcome"] for event in events(model_home, "suggest")}
