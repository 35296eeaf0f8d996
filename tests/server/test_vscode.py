import json
import os
import re
import shlex
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.server.samples import LINE, PYTHON, TYPED, events
from tests.server.scripted import COMMAND

EXTENSION = Path(__file__).parents[2] / "infra" / "vscode"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "editor.wordBasedSuggestions": "off",
}


@contextmanager
def code_server(folder, settings):
    """Yield the address of a code-server on loopback that has the packaged extension."""
    program = Path(os.environ["CODE_SERVER"])
    for scope in ("User", "Machine"):
        (folder / "data" / scope).mkdir(parents=True)
        (folder / "data" / scope / "settings.json").write_text(json.dumps(settings))
    # Its launcher runs the first `node` on PATH, and under an older one no extension activates.
    env = os.environ | {"PATH": f"{program.parent}{os.pathsep}{os.environ['PATH']}", "EXTENSIONS_GALLERY": "{}"}
    command = [
        program,
        "--config",
        folder / "config.yaml",
        "--user-data-dir",
        folder / "data",
        "--extensions-dir",
        folder / "extensions",
    ]
    subprocess.run([*command, "--install-extension", EXTENSION / "stenocode.vsix"], env=env, check=True)
    command += [
        "--auth",
        "none",
        "--bind-addr",
        "127.0.0.1:0",
        "--disable-telemetry",
        "--disable-update-check",
        "--disable-workspace-trust",
    ]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            os.killpg(server.pid, signal.SIGTERM)


@pytest.mark.skipif("CODE_SERVER" not in os.environ, reason="run infra/vscode/test.sh")
def test_typing_in_vscode(model_home, project, tmp_path):
    (project / "a.py").write_text("# 😀\n" + PYTHON, encoding="utf-8", newline="\r\n")
    sources = [("markdown", "Prose"), ("code", PYTHON), ("code", "")]
    cells = [{"cell_type": kind, "source": text, "metadata": {}, "outputs": []} for kind, text in sources]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4, "nbformat_minor": 2}
    (project / "b.ipynb").write_text(json.dumps(notebook))
    (project / "d.js").write_text("let amount;\n")
    (project / "c.Rmd").write_text("Prose\n```{r}\n" + "total <- ledger_total(amount)\n" * 6)
    (steno := tmp_path / "steno").write_text(f"#!/bin/sh\nexec {shlex.join(COMMAND)}\n")
    steno.chmod(0o700)
    with code_server(tmp_path / "code", SETTINGS | {"stenocode.path": str(steno)}) as address:
        subprocess.run(["node", EXTENSION / "browser-test.js", address, project, LINE, TYPED], check=True, timeout=600)
    assert {"accepted", "cancelled"} <= {event["outcome"] for event in events(model_home, "suggest")}
    assert {"kept", "repaired"} <= {event["outcome"] for event in events(model_home, "expand")}
