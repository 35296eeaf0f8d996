"""Retype lines of real commits in real VS Code or Neovim, with default settings, and count the keys.

python -m benchmarks.editors neovim|vscode SOURCE... [--commits N] [--lines N] [--busy]

The home has only the current base model, and each repository is as it was before the commits. VS Code needs what
infra/vscode/test.sh installs, with CODE_SERVER set. --busy keeps every core occupied meanwhile.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import polars as pl

import stenocode
from benchmarks.editors import screens, work
from benchmarks.editors.typist import Typist
from stenocode.evaluation import keys, readers
from stenocode.text_tables import columns


@contextmanager
def _busy() -> Iterator[None]:
    spinning = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() or 1)]
    try:
        yield
    finally:
        for each in spinning:
            each.kill()
            each.wait()


def _retype(arguments: argparse.Namespace, project: work.Project) -> pl.DataFrame:
    with screens.STARTS[arguments.editor](project.repo) as screen, _busy() if arguments.busy else nullcontext():
        typed = Typist(screen).retype_all(project)
    if not arguments.engine:
        return typed
    engine = stenocode.load(project.repo)
    engine.follow_habits(False)
    return typed.with_columns(ideal=pl.Series([readers.with_previews(engine, *each).keys for each in project.lines]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("editor", choices=screens.STARTS)
    parser.add_argument("sources", nargs="+", metavar="SOURCE")
    parser.add_argument("--commits", type=int, default=40)
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--busy", action="store_true")
    parser.add_argument("--no-engine", dest="engine", action="store_false", help="leave out the engine's own figure")
    arguments = parser.parse_args()
    with work.new_home() as folder:
        projects = work.projects(arguments.sources, arguments.commits, arguments.lines, folder)
        typed = pl.concat([_retype(arguments, project) for project in projects])
    table: list[tuple[str, object]] = [("Lines, typed by a simulated typist", len(typed))]
    table.append(("Keys saved", work.share(keys.saved(typed)["keys_saved"])))
    if arguments.engine:
        ideal = typed.with_columns(keys="ideal")
        table.append(("With the engine alone", work.share(keys.saved(ideal)["keys_saved"])))
        table.append(("Difference", work.share(keys.gain(ideal, typed))))
    table.append(("Lines that were repaired", typed["was_repaired"].sum()))
    table.append(("Lines after which the file was not as committed", (~typed["is_exact"]).sum()))
    print(columns(table))


if __name__ == "__main__":
    main()
