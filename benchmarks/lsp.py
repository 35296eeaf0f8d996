"""The language server: time until ready, time over the engine's, CPU when idle, and memory over many edits.

    python -m benchmarks.lsp FOLDER... [--peer "jedi-language-server"]

It types files from the folders with the current base model, in a temporary home, with telemetry on and no gate.
"""

import argparse
import json
import random
import re
import shlex
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import stenocode
from stenocode import settings
from stenocode.cli.declare import show
from stenocode.decoding import decode
from stenocode.languages import BY_EXTENSION, Language
from stenocode.repos.ignore import is_ignored
from stenocode.server.buffers import MOST_CHARACTERS
from stenocode.server.client import Editor, Tab
from stenocode.text_tables import columns

_LINES_PER_FILE = 12
_STARTS = 5
_IDLE_SECONDS = 5


@contextmanager
def _server(root: Path) -> Iterator[tuple[Editor, Path]]:
    with tempfile.TemporaryDirectory() as home:
        (Path(home) / "models").symlink_to(settings.home() / "models")
        env = {"STENO_HOME": home, "STENO_TELEMETRY": "", "MLFLOW_TRACKING_URI": ""}
        with Editor(root, {"simulatedUser": "benchmark", "gates": "none"}, env) as editor:
            yield editor, Path(home)


def _milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def summary(values: list[float]) -> dict[str, Any]:
    """The median with its 95% bootstrap interval, and the 95th percentile."""
    medians = np.median(np.random.default_rng(0).choice(values, (1000, len(values))), axis=1)
    low, high, median, p95 = *np.percentile(medians, [2.5, 97.5]).tolist(), *np.percentile(values, [50, 95]).tolist()
    return {
        "n": len(values),
        "median": round(median, 2),
        "interval": [round(low, 2), round(high, 2)],
        "p95": round(p95, 2),
    }


def _language(path: Path) -> Language:
    return BY_EXTENSION[path.suffix.lower()]


def _completion(editor: Editor, tab: Tab) -> None:
    editor.server.request("textDocument/completion", tab.here())


def _key(tab: Tab, key: str, request: Callable[[], object]) -> float:
    """From a key press after a pause to the answer, so the edit's cost is counted too."""
    time.sleep(0.03)
    return _milliseconds(lambda: (tab.type(key), request()))


def _type_file(editor: Editor, path: Path, text: str, times: dict[str, list[float]], short: set[str] | None) -> None:
    """Type the file's last lines, with one request of each kind on each. Without `short`, completion only."""
    rows, language = text.rstrip().split("\n"), _language(path)
    tab = editor.open(path, "\n".join([*rows[:-_LINES_PER_FILE], ""]), language.name)
    first = True
    for row in rows[-_LINES_PER_FILE:]:
        start = tab.cursor
        if len(row) < 200 and (words := list(re.finditer(r"[A-Za-z]{4}", row))):
            at = words[len(words) // 2].start()
            tab.edit(start, start, row[:at])
            times["opening" if first else "complete"].append(_key(tab, row[at], lambda: _completion(editor, tab)))
            first = False
            if short is not None:
                times["suggest"].append(_key(tab, row[at + 1], tab.suggest))
                typed = language.word.sub(lambda word: word[0][0] if word[0] in short else word[0], row)
                tab.edit(start, len(tab.text), typed[:-1])
                times["expand"].append(
                    _key(tab, typed[-1], lambda: editor.server.request("stenocode/expand", tab.here()))
                )
        tab.edit(start, len(tab.text), row + "\n")
    tab.close()


def latency(files: list[tuple[Path, str]]) -> dict[str, Any]:
    """Round trips, and what is left of each when the engine's own time, from the request's event, is taken off."""
    engine = stenocode.load()
    trips: dict[str, list[float]] = defaultdict(list)
    added: dict[str, list[float]] = defaultdict(list)
    with _server(files[0][0].parent) as (editor, home):
        for path, text in files:
            times: dict[str, list[float]] = defaultdict(list)
            _type_file(editor, path, text, times, set(engine.abbreviations(_language(path).name)))
            editor.server.request("stenocode/cycle", {"textDocument": {"uri": ""}})  # Its answer follows the closing.
            logs = list((home / "telemetry" / "events").glob("*.jsonl"))
            events = sorted(
                (json.loads(line) for log in logs for line in log.read_bytes().splitlines()),
                key=lambda event: event["seq"],
            )
            for log in logs:
                log.unlink()
            for kind in ("complete", "suggest", "expand"):
                inside = [event.get("latency_ms", 0) for event in events if event["kind"] == kind][kind == "complete" :]
                added[kind] += [trip - own for trip, own in zip(times[kind], inside, strict=True)]
            for kind, values in times.items():
                trips[kind] += values
    figures = {f"{kind}, round trip": summary(values) for kind, values in trips.items()}
    return figures | {f"{kind}, over the engine": summary(values) for kind, values in added.items()}


def ready(start: Callable[[], AbstractContextManager[Editor]], path: Path, text: str) -> dict[str, Any]:
    """From starting the process to the first completion list."""
    times = []
    for _ in range(_STARTS):
        started = time.perf_counter()
        with start() as editor:
            _completion(editor, editor.open(path, text, _language(path).name))
            times.append((time.perf_counter() - started) * 1000)
    return summary(times)


def endurance(path: Path, text: str, edits: int) -> dict[str, Any]:
    """Memory while the same few lines are typed and deleted, with a request every 100 edits; then CPU when idle."""
    sample, memory = "\n".join(line for line in text.split("\n") if line.strip())[-500:], []
    with _server(path.parent) as (editor, _):
        process, tab = psutil.Process(editor.server.process.pid), editor.open(path, text)
        for count in range(edits):
            if (typed := len(tab.text) - len(text)) >= len(sample):
                tab.edit(len(text), len(tab.text), "")
            else:
                tab.edit(tab.cursor, tab.cursor, sample[typed])
            if count % 100 == 99:
                editor.advance(20)
                tab.suggest() if count % 200 == 99 else tab.complete()
            if (count + 1) % max(edits // 10, 1) == 0:
                memory.append(round(process.memory_info().rss / 1e6, 1))
        tab.complete()
        time.sleep(1)
        before = sum(process.cpu_times()[:2])
        time.sleep(_IDLE_SECONDS)
        idle = round((sum(process.cpu_times()[:2]) - before) * 1000)
    return {"edits": edits, "resident MB after each tenth": memory, f"CPU ms in {_IDLE_SECONDS} idle seconds": idle}


def measure(folders: list[Path], count: int, edits: int, peer: list[str]) -> dict[str, Any]:
    paths = sorted(
        path
        for folder in folders
        for path in folder.rglob("*")
        if path.suffix.lower() in BY_EXTENSION and path.is_file()
    )
    paths = [path for path in paths if 2000 < path.stat().st_size < MOST_CHARACTERS and not is_ignored(path)]
    if not paths:
        raise SystemExit("These folders have no source file of 2 kB or more.")
    files = [(path, decode(path.read_bytes())) for path in random.Random(0).sample(paths, min(count, len(paths)))]
    python = [file for file in files if _language(file[0]).name == "python"]
    path, text = (python or files)[0]
    whole = "\n".join(decode(other.read_bytes()) for other in paths if _language(other) is _language(path))
    large = (
        (whole * (MOST_CHARACTERS // len(whole) + 1))[: MOST_CHARACTERS * 9 // 10].rpartition("\n")[0]
        + "\n"
        + text[:50_000]
    )

    @contextmanager
    def ours() -> Iterator[Editor]:
        with _server(path.parent) as (editor, _):
            yield editor

    figures = {"ready": ready(ours, path, text)} | latency(files)
    figures |= {f"{len(large) // 1000} kB file: {name}": value for name, value in latency([(path, large)] * 3).items()}
    if peer and python:
        figures["peer, ready"] = ready(lambda: Editor(path.parent, command=peer), path, text)
        for name, start in (("Python files", ours), ("Python files, peer", lambda: Editor(path.parent, command=peer))):
            times: dict[str, list[float]] = defaultdict(list)
            with start() as editor:
                for file in python:
                    _type_file(editor, *file, times, None)
            figures[f"{name}: complete, round trip"] = summary(times["complete"])
    return {"model": stenocode.load().version, "milliseconds": figures} | endurance(path, text, edits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--files", type=int, default=16)
    parser.add_argument("--edits", type=int, default=50_000)
    parser.add_argument("--peer", type=shlex.split, default=[], help="another language server for Python")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    result = measure(arguments.folders, arguments.files, arguments.edits, arguments.peer)
    rows = [(name, *figure.values()) for name, figure in result["milliseconds"].items()]
    lines = [columns([("ms", "n", "median", "95% interval", "p95"), *rows])]
    lines += [f"{name}: {value}" for name, value in result.items() if name != "milliseconds"]
    show(arguments, result, "\n".join(lines))


if __name__ == "__main__":
    main()
