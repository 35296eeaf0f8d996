"""What a tuned or a larger backbone is worth, in keys saved on the lines that later commits added.

python -m benchmarks.backbones SOURCE [--commits N] [--lines N] [--minutes M] [--backbone NAME...]

The simulated reader types the same lines with each. Tuning and the counts see only the code before the commits. All
have the shipped rankers, which were fitted on the default backbone.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from benchmarks.editors.work import share
from stenocode.bundles import local_models
from stenocode.datasets import documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.evaluation import keys, readers, retyping
from stenocode.evaluation.trials import recounted
from stenocode.text_tables import columns
from stenocode.training.backbone import pretrained, runs
from stenocode.training.backbone.export import export_backbone


def _backbones(
    base: Path, files: pl.DataFrame, arguments: argparse.Namespace, work: Path
) -> Iterator[tuple[str, Path]]:
    yield "The base's", base / "backbone"
    if arguments.minutes:
        tuned = runs.finetune(runs.weights_of(base), files, arguments.minutes, work / "training", lambda *_: None)
        export_backbone(tuned.folder, work / "tuned", adapter=tuned.adapter)
        yield f"Tuned on {tuned.summary['tokens']:,} tokens", work / "tuned"
    for number, name in enumerate(arguments.backbone):
        export_backbone(pretrained.locate(name), work / str(number))
        yield name, work / str(number)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", metavar="SOURCE")
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--lines", type=int, default=150)
    parser.add_argument("--minutes", type=float, default=5, help="of fine-tuning")
    parser.add_argument("--backbone", nargs="*", default=["HuggingFaceTB/SmolLM2-360M"], metavar="NAME")
    arguments, base = parser.parse_args(), local_models.find()
    past = retyping.read_commits(arguments.source, arguments.commits, base, arguments.lines, set())
    if past.files is None or not past.lines:
        parser.error("the source needs code before those commits, and lines that they added")
    model = recounted(Model.load(base, refreshed=True), documents.lex(past.files), SetRule(), past.in_corpus).model
    lines, first = max(past.lines.values(), key=len), None
    table: list[list[object]] = [["BACKBONE", "LINES", "KEYS SAVED", "GAIN", "CPU MS A KEY", "WEIGHTS, MB"]]
    with tempfile.TemporaryDirectory() as work:
        for name, folder in _backbones(base, past.files, arguments, Path(work)):
            engine, started = Engine(replace(model, backbone=Backbone(folder))), time.process_time()
            typed = readers.keys_of_reader(engine, lines, name)
            first = typed if first is None else first
            shares = [share(each) for each in (keys.saved(typed)["keys_saved"], keys.gain(first, typed))]
            cpu = round(1000 * (time.process_time() - started) / typed["keys"].sum())
            table.append([name, len(lines), *shares, cpu, (folder / "weights.bin").stat().st_size // 10**6])
            print(columns(table), flush=True)


if __name__ == "__main__":
    main()
