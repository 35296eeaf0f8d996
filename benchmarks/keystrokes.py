"""Speed key by key, on lines that real commits added, beside llama.cpp's server and Jedi.

python -m benchmarks.keystrokes SOURCE [--commits N] [--lines N] [--llama-server PATH --gguf PATH] [--only BY...]

It personalizes SOURCE as it was before its last commits, in a temporary home with the current base model, and retypes
runs of consecutive added lines in their commonest language. benchmarks/llama.py says how to build that peer.
"""

# Each row runs in a new process that imports this module. What it does not need would count as its memory, and is
# imported in the functions.
import argparse
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import accumulate, cycle, groupby, islice
from pathlib import Path
from statistics import mode
from typing import TYPE_CHECKING, Any, NamedTuple

import psutil

import stenocode
from stenocode import progress
from stenocode.bundles import local_models, naming
from stenocode.decoding import decode
from stenocode.languages import BY_EXTENSION, LANGUAGES
from stenocode.languages.tokens import WORD
from stenocode.server.client import Editor
from stenocode.text_tables import columns

if TYPE_CHECKING:
    from stenocode.datasets.added_lines import AddedLine
    from stenocode.engine.engine import Engine

_KEY_SECONDS, _MOVE_SECONDS = 0.1, 1.0
_RUN_LINES = 3
_COMMAND_KEYS, _AFTER_CHARS = 3, 40_000  # At each of two places, since each key starts a process.
_EXPANDED_TIMES = 3  # A line is one request to expand, so that row types more lines.
_OPEN_FILES, _LARGE_FILES, _LARGE_LINES = 12, 5, 20_000
_ROWS = {
    "suggest": ("engine", "pyfunc", "lsp", "command", "llama"),
    "preview": ("engine", "pyfunc", "lsp", "command"),
    "complete": ("engine", "pyfunc", "lsp", "command", "jedi"),
    "expand": ("engine",),
}
_PEERS = {"suggest": "llama", "preview": "llama", "complete": "jedi"}
_LEGEND = """The typist is simulated. Milliseconds from the key to the answer, on 2 threads. FAST has no pauses.
JUMP is the median first request at a new place, START the first of the process, and neither is in the other times.
CPU is all of the process's per key, jumps and idle work included. The ratios are the peer's median / p95 over ours.
Previews have the hurried typist's keys, and are set against llama.cpp on the lines typed in full."""


class Key(NamedTuple):
    above: str
    line: str
    below: str
    path: str
    language: str
    presses: int = 1  # Since the last request.
    window: str = ""

    def fields(self, task: str) -> dict[str, str]:
        common = {"task": task, "language": self.language, "path": self.path}
        if task in ("preview", "expand"):
            return common | {"before": self.above, "line": self.line, "after": self.below, "mode": "free"}
        return common | {"before": self.above + self.line, "after": f"\n{self.below}"}


Ask = Callable[[str, Key], object]
Started = Iterator[tuple[int | None, Ask]]  # With the id of the process that does the work, if it is another.
_turns: list[float] = []  # When each request to the engine got its turn.


@contextmanager
def _engine(repo: Path) -> Started:
    from stenocode.engine.requests import respond

    def ask(task: str, key: Key) -> object:
        with engine.turns.request():
            _turns.append(time.perf_counter())
            return respond(engine, key.fields(task))

    engine = stenocode.load(repo)
    yield None, ask


@contextmanager
def _pyfunc(repo: Path) -> Started:
    import mlflow

    from stenocode.registry import tracking

    tracking.connect()
    model = mlflow.pyfunc.load_model(f"models:/{local_models.name_for(repo)}@champion")
    yield None, lambda task, key: model.predict([key.fields(task)])[0]


def _editor(repo: Path) -> Editor:
    return Editor(repo, {"simulatedUser": "benchmark", "gates": "none"})


def _press(editor: Editor, repo: Path, task: str, key: Key) -> object:
    """The edit is timed too, or else the opening of the file."""
    tab, before, after = editor.tabs.get((repo / key.path).as_uri()), key.above + key.line, f"\n{key.below}"
    if tab and before.startswith(tab.text[: tab.cursor]) and tab.text[tab.cursor :] == after:
        if typed := before[tab.cursor :]:
            tab.edit(tab.cursor, tab.cursor, typed)
    else:
        if tab:
            tab.close()
        (tab := editor.open(repo / key.path, before + after, key.language)).move(len(before))
    return {"suggest": tab.suggest, "preview": tab.offer, "complete": tab.complete}[task]()


@contextmanager
def _command(repo: Path) -> Started:
    def ask(task: str, key: Key) -> object:
        fields = key.fields(task)
        command = [sys.executable, "-m", "stenocode", task, "-l", key.language, "--file", "-", "--path", key.path]
        command += [f"--after={fields['after'][:_AFTER_CHARS]}", "--", fields.get("line", "")]
        return subprocess.run(
            command, input=fields["before"].encode(), cwd=repo, capture_output=True, check=True
        ).stdout.strip()

    yield None, ask


@contextmanager
def _lsp(repo: Path) -> Started:
    with _editor(repo) as editor:
        yield editor.server.process.pid, partial(_press, editor, repo)


@contextmanager
def _jedi(repo: Path) -> Started:
    import jedi

    def ask(_: str, key: Key) -> object:
        script = jedi.Script(f"{key.above}{key.line}\n{key.below}", path=repo / key.path, project=project)
        return script.complete(key.above.count("\n") + 1, len(key.line))

    project = jedi.Project(repo, added_sys_path=[str(repo / "src")], load_unsafe_extensions=False)
    yield None, ask


@contextmanager
def _llama(server: Path, gguf: Path) -> Started:
    from benchmarks import llama

    with llama.serving(server, gguf) as (pid, rest_of_line):
        yield pid, lambda _, key: rest_of_line(key.window + key.line)


def _cpu_ms(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children())) * 1000


def _timed(ask: Ask, task: str, key: Key, due: float = 0) -> tuple[float, float, bool]:
    """When the key was pressed, its milliseconds, and whether anything came. Waking late for it counts too."""
    pressed = max(due, now := time.perf_counter())
    if pressed > now:
        time.sleep(pressed - now)
    answer = ask(task, key)
    return pressed, (time.perf_counter() - pressed) * 1000, bool(answer)


def _type(
    start: Callable[[], AbstractContextManager[Any]], task: str, places: list[list[Key]], pauses: bool
) -> dict[str, Any]:
    times, jumps, waits, answered, memory = [], [], [], 0, 0
    with start() as (pid, ask):
        process, elsewhere = psutil.Process(pid), places[0][0]
        elsewhere = Key("", "i", "", f"start{Path(elsewhere.path).suffix}", elsewhere.language)
        first = _timed(ask, task, elsewhere)[1]
        time.sleep(_MOVE_SECONDS)
        cpu, pressed = _cpu_ms(process), 0.0
        for keys in places:
            for number, key in enumerate(keys):
                due = pressed + min(key.presses * _KEY_SECONDS, _MOVE_SECONDS)
                due = time.perf_counter() + _MOVE_SECONDS if number == 1 else due
                pressed, milliseconds, has_answer = _timed(ask, task, key, due * pauses)
                (times if number else jumps).append(milliseconds)
                waits += [(turn - pressed) * 1000 for turn in _turns[-1:]]
                answered, memory = answered + (has_answer and number > 0), max(memory, process.memory_info().rss)
        time.sleep(_KEY_SECONDS * pauses)
        cpu = (_cpu_ms(process) - cpu) / sum(key.presses for keys in places for key in keys)
    return dict(ms=times, jumps=jumps, waits=waits, first=first, answered=answered, cpu=cpu, mb=memory / 1e6)


def _runs(source: str, commits: int) -> list[list["AddedLine"]]:
    """Consecutive added lines, in a fixed random order."""
    from stenocode.corpus import history
    from stenocode.datasets import added_lines

    with history.opened(source, commits) as past:
        lines = [line for commit in past.commits for line in added_lines.of(commit)]
    lines = [line for line in lines if Path(line.path).suffix.lower() in BY_EXTENSION]  # A notebook is no plain text.
    groups = groupby(enumerate(lines), lambda each: (each[1].commit, each[1].path, each[1].above.count("\n") - each[0]))
    runs = [run for _, group in groups if len(run := [line for _, line in group][:_RUN_LINES]) > 1]
    if not runs:
        raise SystemExit("Those commits added no two consecutive lines of code; give a larger --commits.")
    language = mode(run[0].language for run in runs)
    return [run for run in random.Random(0).sample(runs, len(runs)) if run[0].language == language]


def check_out(source: str, commits: int, repo: Path) -> None:
    """With no remote, so that nothing leads to the later commits."""
    from stenocode.repos import git

    address = os.path.abspath(source) if os.path.exists(source) else source
    subprocess.run(["git", "init", "-q", "-b", "main", repo], check=True)
    subprocess.run(["git", "-C", repo, "fetch", "-q", f"--depth={commits + 1}", "--", address, "HEAD"], check=True)
    oldest = git.last_commits(repo / ".git", "FETCH_HEAD", commits + 1)[0]
    subprocess.run(["git", "-C", repo, "reset", "-q", "--hard", oldest], check=True)


def _keys(task: str, run: list["AddedLine"], engine: "Engine") -> list[Key]:
    """A line starts with Enter, which brings the indentation."""
    from stenocode.datasets import cases
    from stenocode.datasets.code_lines import code_rows

    keys, presses, below, language = [], 0, run[0].below, LANGUAGES[run[0].language]
    words = cases.Words((), engine.model.knowledge[language.name].tables["repository"].vocabulary)
    for line in run:
        text, above, tokens = line.row.text, line.above, line.row.tokens
        if task in ("preview", "expand"):
            nearby = {word for row in code_rows(above, language) for word in row.words}
            text = cases.typed_as("hurried", line.row, language, words, nearby)
        ends = accumulate(len(token) for _, token in tokens)
        spans = [(end - len(token), end) for (kind, token), end in zip(tokens, ends, strict=True) if kind == WORD]
        window = engine.cursor(above, language.name, f"\n{below}", line.path).window
        for at in range(len(text) - len(text.lstrip()), len(text) + 1):
            presses += 1
            if {"complete": any(start <= at <= end for start, end in spans), "expand": at == len(text)}.get(task, True):
                keys.append(Key(above, text[:at], below, line.path, language.name, presses, window))
                presses = 0
    return keys


def _places(task: str, runs: list[list["AddedLine"]], lines: int, engine: "Engine") -> list[list[Key]]:
    lines *= _EXPANDED_TIMES if task == "expand" else 1
    taken = [run for run, before in zip(runs, accumulate(map(len, runs), initial=0), strict=False) if before < lines]
    return [keys for run in taken if (keys := _keys(task, run, engine))]


def _server(repo: Path, places: list[list[Key]]) -> str:
    """Memory with several files open, then newly opened large files, and the quiet after typing in the last."""
    from benchmarks.lsp import summary
    from stenocode.server.buffers import MOST_CHARACTERS

    language, suffix = places[0][0].language, Path(places[0][0].path).suffix
    paths = sorted(path for path in repo.rglob(f"*{suffix}") if path.is_file() and path.stat().st_size > 2000)
    files = {path: decode(path.read_bytes()) for path in paths}
    if not files:
        return "The server's own figures need a source file of 2 kB or more."
    rng, openings = random.Random(0), []
    with _editor(repo) as editor:
        process, ask = psutil.Process(editor.server.process.pid), partial(_press, editor, repo)
        for path in (opened := rng.sample(paths, min(_OPEN_FILES, len(paths)))):
            at = files[path].rfind("\n", 0, len(files[path]) // 2) + 1
            for task in ("complete", "suggest"):
                ask(task, Key(files[path][:at], "", files[path][at:], str(path), language))
                time.sleep(2 * _KEY_SECONDS)
        memory = process.memory_info().rss / 1e6
        for number, keys in enumerate(islice(cycle(places), _LARGE_FILES)):
            if number:  # The server learns the file that is left, which would count against the next.
                [*editor.tabs.values()][-1].close()
            padding, size = [], (keys[0].above + keys[0].below).count("\n")
            while size < _LARGE_LINES:  # Whole files, so that no string is left open.
                padding.append(files[rng.choice(paths)] + "\n")
                size += padding[-1].count("\n")
            large = keys[0]._replace(above="".join(padding) + keys[0].above, path=f"large_{number}{suffix}")
            if len(large.above + large.below) > MOST_CHARACTERS - 1000:  # It would answer at once, with nothing.
                return f"{_LARGE_LINES:,} lines of this code are more than the server takes."
            time.sleep(_MOVE_SECONDS)
            openings.append(_timed(ask, "suggest", large)[1])
        for key in [key for key in keys if key.above == keys[0].above][1:10]:
            time.sleep(_KEY_SECONDS)
            ask("suggest", large._replace(line=key.line))
        time.sleep(2)
        cpu = _cpu_ms(process)
        time.sleep(1)
        opening = "median {median:.0f} ms, p95 {p95:.0f}, in {n} files".format(**summary(openings))
        return (
            f"Server, from opening a file of {_LARGE_LINES:,} lines to the first suggestion: {opening}\n"
            f"Server, memory with {len(opened)} files open: {memory:.0f} MB\n"
            f"Server, CPU in the 3rd second after typing stops: {_cpu_ms(process) - cpu:.0f} ms"
        )


def _table(found: dict[tuple[str, str], list[dict[str, Any]]]) -> str:
    from benchmarks.lsp import summary

    figures = {row: [summary(each["ms"]) for each in both] for row, both in found.items()}
    heads = "REQUEST,BY,N,ANSWERED,MEDIAN,95% INTERVAL,P95,RATIOS,FAST,FAST RATIOS,JUMP (N),START,CPU,MB"
    table: list[list[object]] = [list(heads.split(","))]
    for (task, by), (paused, _) in found.items():
        (slow, fast), peer = figures[task, by], _PEERS.get(task)
        theirs = next((each for (_, name), each in figures.items() if name == peer != by), [])
        ratios = [
            " / ".join(f"{its[name] / own[name]:.1f}x" for name in ("median", "p95"))
            for own, its in zip((slow, fast), theirs, strict=False)
        ] or ["", ""]
        cells = [task, by, slow["n"], paused["answered"], slow["median"], "{} to {}".format(*slow["interval"])]
        cells += [slow["p95"], ratios[0], f"{fast['median']} / {fast['p95']}", ratios[1]]
        cells += ["{median:.0f} ({n})".format(**summary(paused["jumps"]))]
        table.append([*cells, *(f"{paused[name]:.0f}" for name in ("first", "cpu", "mb"))])
    waits = [wait for paused, _ in found.values() for wait in paused["waits"]]
    longest = (
        f"\n\nEngine, longest wait for idle work to give way: {max(waits):.1f} ms in {len(waits)} requests"
        if waits
        else ""
    )
    return f"{_LEGEND}\n\n{columns(table)}{longest}"


def _benchmark(repo: Path, arguments: argparse.Namespace) -> None:
    from benchmarks.run import personalize
    from stenocode.release import working_tree

    runs = _runs(arguments.source, arguments.commits)
    progress.say("Personalizing")
    check_out(arguments.source, arguments.commits, repo)
    personalize(repo, [])
    working_tree.learn(repo, progress.say)  # Or the first server would, while it is timed.
    engine = stenocode.load(repo)
    places = {task: _places(task, runs, arguments.lines, engine) for task in _ROWS}
    starts = {"engine": _engine, "pyfunc": _pyfunc, "lsp": _lsp, "command": _command, "jedi": _jedi}
    found = {}
    for task, by in ((task, by) for task, names in _ROWS.items() for by in names):
        if by in arguments.only and (by != "jedi" or runs[0][0].language == "python"):
            progress.say(f"Typing: {task}, {by}")
            start = (
                partial(_llama, arguments.llama_server, arguments.gguf) if by == "llama" else partial(starts[by], repo)
            )
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as clean:
                keys = [each[:_COMMAND_KEYS] for each in places[task][:2]] if by == "command" else places[task]
                found[task, by] = [clean.submit(_type, start, task, keys, pauses).result() for pauses in (True, False)]
    print(_table(found), flush=True)
    if "lsp" in arguments.only:
        print(_server(repo, places["suggest"]))


def main() -> None:
    from stenocode.registry import versions

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", metavar="SOURCE")
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--lines", type=int, default=5, help="at least so many, in whole runs")
    parser.add_argument("--llama-server", type=Path, metavar="PATH")
    parser.add_argument("--gguf", type=Path, metavar="PATH")
    parser.add_argument("--only", nargs="+", choices=[*_ROWS["suggest"], "jedi"])
    arguments = parser.parse_args()
    peer = arguments.llama_server, arguments.gguf
    arguments.only = arguments.only or ["engine", "pyfunc", "lsp", "command", "jedi", *["llama"] * any(peer)]
    if "llama" in arguments.only and not all(path and path.is_file() for path in peer):
        parser.error("llama.cpp needs both --llama-server and --gguf, each the path of a file")
    if min(arguments.commits, arguments.lines) < 1:
        parser.error("--commits and --lines must be 1 or more")
    base = local_models.find()
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):  # Nothing of a benchmark belongs on a team's servers.
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as work:
        os.environ |= {"STENO_HOME": f"{work}/home", "STENO_THREADS": "2"}
        versions.promote(naming.BASE, versions.register(naming.BASE, base), base)
        _benchmark(Path(work, "checkout").resolve(), arguments)


if __name__ == "__main__":
    main()
