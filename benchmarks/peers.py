"""The engine beside Jedi and beside a plain uncached torch scorer, on the same held-out Python code.

python -m benchmarks.peers SOURCE [--events N]
"""

import argparse
import keyword
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from stenocode import settings
from stenocode.bundles import lineage, local_models
from stenocode.bundles.manifest import WEIGHTS, read_manifest
from stenocode.corpus.build import build
from stenocode.datasets import cases, documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.engine.engine import Engine, Switches
from stenocode.engine.model import Model
from stenocode.evaluation import metrics
from stenocode.evaluation.report import shown
from stenocode.evaluation.trials import Trial, answer, personal_trial
from stenocode.text_tables import columns
from stenocode.training.backbone import pretrained

_SCORED_LINES = 12
_TYPED_EVENTS = 150
_CANDIDATES = 4


def _jedi(events: pl.DataFrame, seen: list[documents.Document]) -> pl.DataFrame:
    """Jedi's project holds the files that our model has seen. It reads them and runs none."""
    import jedi

    ranks, times = [], []
    with tempfile.TemporaryDirectory() as folder:
        for file in seen:
            Path(folder, file.path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, file.path).write_text(file.text, encoding="utf-8")
        project = jedi.Project(folder, added_sys_path=[f"{folder}/src"], load_unsafe_extensions=False)
        for path, before, typed, truth in events.select("path", "before", "typed", "truth").rows():
            start = time.perf_counter()
            script = jedi.Script(before + typed, path=Path(folder, path), project=project)
            names = [completion.name.removesuffix("=") for completion in script.complete()[:10]]
            times.append((time.perf_counter() - start) * 1000)
            ranks.append(names.index(truth) + 1 if truth in names else 0)
    return events.with_columns(rank=pl.Series(ranks), ms=pl.Series(times))


def _torch(trial: Trial, lines: pl.DataFrame, weights: Path) -> list[float]:
    """The obvious way to use the same backbone: the window and each candidate line, in one float32 batch."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(settings.threads())
    model = transformers.AutoModelForCausalLM.from_pretrained(weights, dtype=torch.float32)
    proposer, times = Engine(trial.model, Switches(backbone=False)), []
    for before, typed in lines.select("before", "typed").rows():
        start = time.perf_counter()
        if len(found := proposer.expand(typed, "python", before, k=_CANDIDATES)) > 1:
            window = proposer.cursor(before, "python", "").window
            rows = trial.model.backbone.encode([window + candidate.text + "\n" for candidate in found])
            batch = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)
            with torch.inference_mode():
                model(batch, logits_to_keep=32).logits.log_softmax(-1)
        times.append((time.perf_counter() - start) * 1000)
    return times


def _times(milliseconds: object) -> list[str]:
    return [f"{value:.1f}" for value in np.quantile(np.asarray(milliseconds), [0.5, 0.95])]


def compare(source: str, events: int) -> str:
    bundle, snapshot = local_models.find(), build([source])
    history, base = read_manifest(bundle)["lineage"], Model.load(bundle)
    files = documents.lex(snapshot.scan().filter(language="python").collect())
    trial = personal_trial(base, files, SetRule(), lineage.learned_from(history, snapshot))
    names = trial.cases(Sample(0, events, 0)).filter(~pl.col("truth").is_in(keyword.kwlist))
    seen = documents.hold_out(files)[0]
    ours, theirs = answer(Engine(trial.model), names, None), _jedi(names, seen)
    longest = max(trial.documents, key=lambda document: len(document.symbols))
    lines = cases.typing_down(longest, "letters", _SCORED_LINES + 1, trial.words("python"))
    weights = bundle / WEIGHTS if (bundle / WEIGHTS).exists() else pretrained.locate(history["backbone"]["backbone"])
    rows: list[list[object]] = [["REQUEST", "BY", "MEDIAN MS", "P95 MS", "MRR"]]
    for name, results in (("Stenocode", ours), ("Jedi", theirs)):
        mrr = metrics.summarize(results, 0)["python"]["complete"]["mrr"]
        rows.append(["identifiers, scattered", name, *_times(results["ms"]), shown(mrr, ".3f")])
    typed = cases.typing_down(longest, "complete", _TYPED_EVENTS + 1, trial.words("python"))
    for name, results in (("Stenocode", answer(Engine(trial.model), typed, None)), ("Jedi", _jedi(typed, seen))):
        rows.append(["words, typing down", name, *_times(results["ms"][1:]), ""])
    rows.append(["letters, typing down", "Stenocode", *_times(answer(Engine(trial.model), lines, None)["ms"][1:]), ""])
    rows.append(["letters, typing down", "uncached torch", *_times(_torch(trial, lines, weights)[1:]), ""])
    return columns(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", metavar="SOURCE")
    parser.add_argument("--events", type=int, default=400)
    arguments = parser.parse_args()
    print(compare(arguments.source, arguments.events))


if __name__ == "__main__":
    main()
