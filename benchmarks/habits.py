"""What the server gains by learning its user: python -m benchmarks.habits SOURCE... [--commits N] [--lines N]

A simulated typist whom no ranker was fitted on retypes the same lines of real commits with learning off and on, takes
no offers, and repairs each wrong line. It shortens as the hurried typist does, and each word always in the same way.
"""

import argparse
from dataclasses import replace

import polars as pl

from benchmarks.editors import work
from benchmarks.editors.scripted import Scripted
from benchmarks.editors.typist import Typist
from stenocode.datasets.habits import HABITS
from stenocode.evaluation import keys, metrics, paired
from stenocode.server.client import Editor
from stenocode.text_tables import columns

_RIGHT = (~pl.col("was_repaired")).cast(pl.Float64)


def _typed(project: work.Project, learning: bool, is_steady: bool) -> pl.DataFrame:
    with Editor(project.repo, {"simulatedUser": "habits", "learning": learning}) as editor:
        habit = replace(HABITS["hurried"], is_steady=is_steady)
        return Typist(Scripted(editor), habit, takes_offers=False).retype_all(project)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="+", metavar="SOURCE")
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--lines", type=int, default=500)
    parser.add_argument("--fickle", action="store_true", help="shorten a word afresh each time")
    arguments = parser.parse_args()
    with work.new_home() as folder:
        projects = list(work.projects(arguments.sources, arguments.commits, arguments.lines, folder))
        off, on = (
            pl.concat([_typed(each, learning, not arguments.fickle) for each in projects]) for learning in (False, True)
        )
    rows = [
        ("Exact", metrics.mean(off, _RIGHT), metrics.mean(on, _RIGHT), paired.gain(off, on, _RIGHT)),
        ("Keys saved", keys.saved(off)["keys_saved"], keys.saved(on)["keys_saved"], keys.gain(off, on)),
    ]
    heads = f"{len(on)} LINES, SIMULATED", "OFF", "ON", "GAIN"
    print(columns([heads, *((name, *map(work.share, figures)) for name, *figures in rows)]))


if __name__ == "__main__":
    main()
