"""Timing the same requests through each interface. Run as a module, it is the clean process that does so."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

import stenocode
from stenocode.bundles import local_models

PADDING = "\0"
Row = dict[str, str]
Prepare = Callable[[Row], Callable[[], object]]
"""Does what comes before a request, such as typing, and returns the request."""


def _fields(row: Row) -> Row:
    """Without what only the benchmark reads."""
    return {name: row[name] for name in ("task", "line", "before", "mode") if name in row}


@contextmanager
def _engine(repo: Path) -> Iterator[Prepare]:
    from stenocode.engine.requests import respond

    engine = stenocode.load(repo)
    yield lambda row: lambda: respond(engine, _fields(row))


@contextmanager
def _pyfunc(repo: Path) -> Iterator[Prepare]:
    import mlflow

    from stenocode.registry import tracking

    tracking.connect()
    model = mlflow.pyfunc.load_model(f"models:/{local_models.name_for(repo)}@champion")
    yield lambda row: lambda: model.predict([_fields(row)])


@contextmanager
def _lsp(repo: Path) -> Iterator[Prepare]:
    from stenocode.server.client import Editor

    with Editor(repo, {"simulatedUser": "benchmark", "gates": "none"}) as editor:

        def prepare(row: Row) -> Callable[[], object]:
            text = row["before"] + row.get("line", "")
            tab = next((tab for tab in editor.tabs.values() if tab.uri.endswith(row["path"])), None)
            tab = tab or editor.open(repo / row["path"], text)
            same = len(os.path.commonprefix([tab.text, text]))
            tab.edit(same, len(tab.text), text[same:])
            method, extra = {
                "expand": ("stenocode/expand", {"mode": row.get("mode")}),
                "complete": ("textDocument/completion", {}),
                "suggest": ("textDocument/inlineCompletion", {"context": {"triggerKind": 1}}),
            }[row["task"]]
            parameters = tab.here() | extra
            return lambda: editor.server.request(method, parameters)

        yield prepare


@contextmanager
def _command(repo: Path) -> Iterator[Prepare]:
    def prepare(row: Row) -> Callable[[], object]:
        arguments = [row["task"], "--repo", str(repo), "--file", "-"]
        arguments += ["--mode", row["mode"], "--", row["line"]] if "line" in row else []
        command = [sys.executable, "-m", "stenocode", *arguments]
        return lambda: subprocess.run(command, input=row["before"].encode(), check=True, capture_output=True)

    yield prepare


INTERFACES = {"engine": _engine, "pyfunc": _pyfunc, "lsp": _lsp, "cli": _command}


def measure(
    interface: str, repo: Path, texts: dict[str, str], padding: str, rows: list[dict[str, Any]]
) -> dict[str, Any]:
    """Milliseconds for each row, whose `before` is the first `offset` characters of its file, plus `typed`.

    `padding` goes where a text has PADDING. It is sent once, since its copies would count as the model's memory.
    """
    job = json.dumps([interface, str(repo), texts, padding, rows]).encode()
    done = subprocess.run([sys.executable, "-m", __name__], input=job, stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout))


def main() -> None:
    interface, repo, texts, padding, rows = json.load(sys.stdin)
    times, memory = [], 0
    with INTERFACES[interface](Path(repo)) as prepare:
        for row in rows:
            request = prepare(
                row | {"before": texts[row["path"]][: row["offset"]].replace(PADDING, padding) + row["typed"]}
            )
            start = time.perf_counter()
            request()
            times.append((time.perf_counter() - start) * 1000)
            memory = max(memory, (psutil.Process().children() or [psutil.Process()])[0].memory_info().rss)
    print(json.dumps({"ms": times, "memory_mb": memory / 1e6}))


if __name__ == "__main__":
    main()
