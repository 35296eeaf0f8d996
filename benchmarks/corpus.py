"""The corpus pipeline's speed, memory and near-duplicate recall, with datasketch beside it.

python -m benchmarks.corpus SOURCE...

Give it real code: folders or git repositories, many enough that a tenth of them can be picked by size.
"""

import argparse
import json
import math
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import psutil
from datasketch import MinHash
from scipy import sparse

from stenocode.corpus import minhash, repositories, workers
from stenocode.corpus.build import build
from stenocode.languages import LANGUAGES
from stenocode.repos import sources

_BUILD = "import sys; from stenocode.corpus.build import build; build(sys.argv[1:])"
_SIGNED_BYTES = 8_000_000
_ROUNDS = 3


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    except psutil.Error:
        return 0


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def pipeline(names: Sequence[str], size_bytes: int, home: Path, script: str = _BUILD) -> dict[str, float]:
    """One run in a new process, from its start to its end. Memory is that of all its processes."""
    cpu, start, peak = _cpu_seconds(), time.perf_counter(), 0
    environment = os.environ | {"STENO_HOME": str(home)}
    with subprocess.Popen([sys.executable, "-c", script, *names], env=environment, stderr=subprocess.DEVNULL) as child:
        process = psutil.Process(child.pid)
        while child.poll() is None:
            peak = max(peak, _resident_bytes(process))
            time.sleep(0.1)
    if child.returncode:
        raise SystemExit("The pipeline failed; run `steno corpus` on the same sources to see why.")
    seconds, cpu_seconds = time.perf_counter() - start, _cpu_seconds() - cpu
    return {
        "megabytes": size_bytes / 1e6,
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "megabytes_per_second_per_core": size_bytes / 1e6 / seconds / workers.count(),
        "megabytes_per_cpu_second": size_bytes / 1e6 / cpu_seconds,
        "peak_megabytes": peak / 1e6,
    }


def _runs(text: str) -> set[bytes]:
    words = minhash.words(text)
    return set(map(b" ".join, zip(*(words[at:] for at in range(minhash.SHINGLE_WORDS)), strict=False)))


def signing(texts: Sequence[str]) -> dict[str, Any]:
    """Text to signatures on one core, with the same words, shingles and number of permutations on both sides."""
    contenders: dict[str, Callable[[], object]] = {
        "stenocode": lambda: minhash.minhash([minhash.shingles(text) for text in texts]),
        "datasketch": lambda: MinHash.bulk(map(_runs, texts), num_perm=minhash.PERMUTATIONS),
    }
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(_ROUNDS):
        for name, sign in contenders.items():
            start = time.process_time()  # Of all threads, so neither side gains by using more.
            sign()
            rates[name].append(megabytes / (time.process_time() - start))
    ratio = statistics.median(rates["stenocode"]) / statistics.median(rates["datasketch"])
    return {"megabytes": megabytes, "megabytes_per_second": rates, "ratio": ratio}


def _share(hits: int, total: int) -> dict[str, Any]:
    """With Wilson's 95% interval."""
    if not total:
        return {"pairs": 0}
    z = 1.96
    middle, spread = hits + z * z / 2, z * math.sqrt(hits * (total - hits) / total + z * z / 4)
    interval = [(middle - spread) / (total + z * z), (middle + spread) / (total + z * z)]
    return {"pairs": total, "recall": hits / total, "interval": interval}


def recall(files: pl.DataFrame, folder: Path) -> dict[str, Any]:
    """Of the pairs that comparing every file with every other finds, in how many the pipeline drops a file."""
    names = [f"{index}{LANGUAGES[language].extensions[0]}" for index, language in enumerate(files["language"])]
    folder.mkdir()
    numbers: dict[tuple[str, bytes], int] = {}
    rows = []
    for name, (language, text) in zip(names, files.iter_rows(), strict=True):
        (folder / name).write_text(text, encoding="utf-8")
        rows.append([numbers.setdefault((language, run), len(numbers)) for run in _runs(text)])
    sizes = np.array([len(row) for row in rows])
    matrix = sparse.csr_array((np.ones(sizes.sum(), np.int32), np.concatenate(rows), np.append(0, sizes.cumsum())))
    shared = sparse.triu(matrix @ matrix.T, 1).tocoo()
    similarity = shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)

    verdicts = build([folder]).verdicts().filter(pl.col("reason").str.ends_with("duplicate")).collect()
    dropped = set(verdicts["path"])
    is_dropped = np.array([name in dropped for name in names])
    broken_up = is_dropped[shared.row] | is_dropped[shared.col]  # Likeness is not transitive, so keepers may differ.
    alike = similarity >= minhash.THRESHOLD
    hardest = alike & (similarity < minhash.THRESHOLD + 0.05)
    with_a_twin = {names[index] for index in (*shared.row[alike], *shared.col[alike])}
    return {
        "files": len(names),
        "jaccard_0.8_and_above": _share(int(broken_up[alike].sum()), int(alike.sum())),
        "jaccard_0.8_to_0.85": _share(int(broken_up[hardest].sum()), int(hardest.sum())),
        "dropped_without_a_twin": len(dropped - with_a_twin),
    }


def _sample(home: Path, count: int) -> pl.DataFrame:
    """Distinct files from before deduplication. They are picked by name, so that a file's copies come with it."""
    shards = [path for path in home.glob("corpus/repositories/*/*.parquet") if not path.name.startswith("unread")]
    files = pl.scan_parquet(sorted(shards)).filter(pl.col("shingles") >= minhash.FEWEST_SHINGLES)
    total = files.select(pl.col("digest").n_unique()).collect().item()
    picked = pl.col("path").str.split("/").list.last().hash() % total < count
    return files.filter(picked).unique("digest").sort("digest").select("language", "text").collect(engine="streaming")


def _sizes(names: Sequence[str], store: Path) -> dict[str, int]:
    """Bytes that the pipeline reads from each source. Files that it drops by their path do not count."""
    surveys = {name: repositories.survey(repositories.Visit(sources.named(name), store, "")) for name in names}
    usable = {name: survey for name, survey in surveys.items() if isinstance(survey, repositories.Survey)}
    return {name: sum(shard.size_bytes for shard in survey.pending) for name, survey in usable.items()}


def measure(names: Sequence[str], sample_files: int, scratch: Path) -> dict[str, Any]:
    os.environ["STENO_HOME"] = str(scratch / "home")
    sizes = _sizes(names, scratch / "sizes" / "corpus")
    total = sum(sizes.values())
    tenth: dict[str, int] = {}
    for name in random.Random(0).sample(sorted(sizes), len(sizes)):
        if sum(tenth.values()) + sizes[name] <= total / 10 or not tenth:
            tenth[name] = sizes[name]
    result: dict[str, Any] = {"sources": len(sizes), "cores": workers.count()}
    result["tenth"] = pipeline(list(tenth), sum(tenth.values()), scratch / "tenth")
    result["all"] = pipeline(list(sizes), total, scratch / "all")
    result["unchanged_rerun_seconds"] = pipeline(list(sizes), total, scratch / "all")["seconds"]
    result["store_megabytes"] = sum(path.stat().st_size for path in (scratch / "all").rglob("*")) / 1e6
    files = _sample(scratch / "all", sample_files)
    result["signing"] = signing(
        files.filter(pl.col("text").str.len_bytes().cum_sum() <= _SIGNED_BYTES)["text"].to_list()
    )
    result["recall"] = recall(files, scratch / "sample")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help="a local folder or git repository")
    parser.add_argument("--sample", type=int, default=8000, help="files to compare by brute force")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(arguments.sources, arguments.sample, Path(scratch).resolve()), indent=1))


if __name__ == "__main__":
    main()
