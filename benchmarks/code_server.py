"""VS Code in a browser, with the packaged extension. CODE_SERVER is the path of the program."""

import json
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

EXTENSION = Path(__file__).parents[1] / "infra" / "vscode"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "extensions.ignoreRecommendations": True,
}


@contextmanager
def code_server(folder: Path, script: str) -> Iterator[str]:
    """Yield the address of a code-server on loopback whose packaged extension runs that shell script as its server."""
    folder.mkdir(exist_ok=True)
    (steno := folder / "steno").write_text(f"#!/bin/sh\n{script}\n")
    steno.chmod(0o700)
    settings = SETTINGS | {"stenocode.path": str(steno)}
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
