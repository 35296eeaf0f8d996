"""`make bench`: each request through each interface, on short and long files, in small and large repositories.

python -m benchmarks.run [SOURCE...] [--only INTERFACE...]

It takes the current base model into a temporary home, and makes the repositories from the sources' Python code. A short
file and its long twin end in the same 50 lines and get the same requests, so any difference comes from the size.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import stenocode
from benchmarks import interfaces, peers
from stenocode import progress
from stenocode.bundles import local_models, naming
from stenocode.corpus.build import build
from stenocode.datasets import cases, documents
from stenocode.datasets.cases import LINE_TASKS, Words
from stenocode.datasets.documents import Document
from stenocode.registry import versions
from stenocode.text_tables import columns

_REPOSITORY_LINES = (10_000, 100_000, 1_000_000)
_FILE_LINES = (50, 20_000)
_TYPED_FILES = 3
_REQUESTS = {"hurried": 50, "letters": 50, "shorthand": 25, "complete": 25, "suggest": 10}  # At most, per file.
_PACKAGES = ("mlflow", "prefect", "torch")
_CROWDED = "x = " + " + ".join(["s.r(n)"] * 10)


def _take(files: Iterator[tuple[str, str]], lines: int) -> list[tuple[str, str]]:
    taken = []
    while lines > 0 and (file := next(files, None)):
        taken.append(file)
        lines -= file[1].count("\n")
    return taken


def personalize(folder: Path, files: list[tuple[str, str]]) -> list[object]:
    for path, text in files:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "stenocode", "personalize", folder], check=True, capture_output=True)
    return [f"{sum(text.count(chr(10)) for _, text in files):,}", f"{time.perf_counter() - start:.1f}"]


def _requests(repo: Path, names: set[str], tails: list[Document]) -> tuple[dict[str, str], list[dict[str, Any]]]:
    """Each task types down its own copy of each file, so its first request is one in a newly opened file."""
    words, texts, rows = Words(stenocode.load(repo).abbreviations("python"), names), {}, []
    for task, count in _REQUESTS.items():
        for index, tail in enumerate(tails):
            path, start = f"typed_{task}_{index}.py", f"# {task} {index}\n{interfaces.PADDING}"
            texts[path] = start + tail.text
            typed = cases.typing_down(tail, task, count, words).select("before", "typed").rows()
            for number, (before, text) in enumerate(typed):
                row = {"kind": task if number else "new file", "path": path, "offset": len(start + before)}
                line = {"task": "expand", "mode": LINE_TASKS.get(task), "line": text, "typed": ""}
                rows.append(row | (line if task in LINE_TASKS else {"task": task, "typed": text}))
    crowded = {"kind": "30 abbreviations", "task": "expand", "mode": "shorthand", "line": _CROWDED, "typed": ""}
    return texts, [*rows, rows[-1] | crowded | {"offset": texts[path].rfind("\n", 0, rows[-1]["offset"]) + 1}]


def _cells(interface: str, repo: Path, texts: dict[str, str], padding: str, rows: list[dict[str, Any]]) -> list[str]:
    kinds = [*_REQUESTS, "new file", "30 abbreviations"]
    if interface == "cli":  # Each request starts a process, so one of a kind says it all.
        rows = list({row["kind"]: row for row in rows}.values())
    found = interfaces.measure(interface, repo, texts, padding, rows)
    times = {kind: [ms for ms, row in zip(found["ms"], rows, strict=True) if row["kind"] == kind] for kind in kinds}
    cells = [" / ".join(f"{ms:.0f}" for ms in np.quantile(each, [0.5, 0.95][: len(each)])) for each in times.values()]
    return [*cells, "" if interface == "cli" else f"{found['memory_mb']:.0f}"]


def _benchmark(work: Path, sources: list[str], chosen: list[str]) -> None:
    code = build(sources).scan().filter(language="python").collect()
    code = code.with_columns(path=pl.format("{}/{}", pl.col("repository").rank("dense"), "path")).sort("path")
    sized = code.filter(pl.col("text").str.count_matches("\n").is_between(150, 600)).sample(
        fraction=1, shuffle=True, seed=0
    )
    typed = documents.lex(sized.filter(pl.col("text").str.count_matches('"""') == 0).head(_TYPED_FILES))
    tails = [replace(file, text="".join(file.text.splitlines(keepends=True)[-_FILE_LINES[0] :])) for file in typed]
    others = code.filter(~pl.col("path").is_in([file.path for file in typed])).select("path", "text").rows()
    padding = "".join(text + "\n" for _, text in _take(iter(others[::-1]), _FILE_LINES[1] - _FILE_LINES[0]))
    personalized: list[list[object]] = [["PERSONALIZE: LINES", "SECONDS"]]
    table = [["INTERFACE", "REPOSITORY", "FILE", *map(str.upper, _REQUESTS), "NEW FILE", "30 ABBREVIATIONS", "MB"]]
    for lines in _REPOSITORY_LINES:
        repo, files = work / f"lines-{lines}", _take(iter(others), lines)
        progress.say(f"A repository of {lines:,} lines")
        personalized.append(personalize(repo, files))
        if lines == _REPOSITORY_LINES[1]:
            compared = peers.compare(str(repo), 200)
            continue
        names = set(stenocode.load(repo).model.knowledge["python"].tables["repository"].vocabulary)
        texts, rows = _requests(repo, names, tails)
        for size, above in zip(_FILE_LINES, ("", padding), strict=True):
            table += [[name, f"{lines:,}", f"{size:,}", *_cells(name, repo, texts, above, rows)] for name in chosen]
    counts = ", ".join(f"{sum(row['kind'] == kind for row in rows)} {kind}" for kind in [*_REQUESTS, "new file"])
    print(f"Milliseconds, median / p95, by lines. Requests per row: {counts}. The typist is simulated.")
    print(
        columns([table[0], *sorted(table[1:], key=lambda row: chosen.index(row[0]))]),
        columns(personalized),
        compared,
        sep="\n\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    installed = [str(Path(sysconfig.get_paths()["purelib"], package)) for package in _PACKAGES]
    parser.add_argument("sources", metavar="SOURCE", nargs="*", default=installed)
    parser.add_argument("--only", nargs="+", choices=interfaces.INTERFACES, default=list(interfaces.INTERFACES))
    arguments = parser.parse_args()
    base = local_models.find()
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):  # Nothing of a benchmark belongs on a team's servers.
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as work:
        os.environ["STENO_HOME"] = f"{work}/home"
        versions.promote(naming.BASE, versions.register(naming.BASE, base), base)
        _benchmark(Path(work), arguments.sources, arguments.only)
        if "lsp" in arguments.only:
            print(flush=True)
            subprocess.run([sys.executable, "-m", "benchmarks.lsp", f"{work}/lines-{_REPOSITORY_LINES[1]}"], check=True)


if __name__ == "__main__":
    main()
