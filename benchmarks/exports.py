"""The speed and memory of `steno datasets export`, from a corpus that is read already, without Prefect.

python -m benchmarks.exports SOURCE... [--case NAME...]
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.corpus import pipeline
from stenocode import storage
from stenocode.corpus.build import build
from stenocode.datasets.export.request import OF_CODE, Request
from stenocode.text_tables import columns

_CASES = {
    "default": Request(),
    "20-lines": Request(lines_per_file=20),
    **{name: Request((name,)) for name in OF_CODE},
}
_SCRIPT = """
import sys
from pathlib import Path
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.export import writing
from stenocode.datasets.export.request import Request
writing.write(Snapshot.open(Path(sys.argv[1])), Path(sys.argv[2]), {request}, SetRule())
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", metavar="SOURCE", nargs="+")
    parser.add_argument("--case", nargs="+", choices=_CASES, default=list(_CASES))
    arguments = parser.parse_args()
    table = [["CASE", "SOURCE MB", "SECONDS", "MB PER CPU SECOND", "PEAK MB", "ROWS", "PARQUET MB"]]
    with tempfile.TemporaryDirectory() as work:
        home, out = Path(work, "home"), Path(work, "out")
        os.environ["STENO_HOME"] = str(home)
        snapshot = build(arguments.sources)
        size = sum(language["size_bytes"] for language in snapshot.languages.values())
        for name in arguments.case:
            run = pipeline([str(snapshot.folder), str(out)], size, home, _SCRIPT.format(request=_CASES[name]))
            rows = sum(sum(splits.values()) for splits in storage.read_json(out / "manifest.json")["rows"].values())
            figures = (f"{run[key]:.2f}" for key in ("megabytes", "seconds", "megabytes_per_cpu_second"))
            written = sum(path.stat().st_size for path in out.rglob("*.parquet")) / 1e6
            table.append([name, *figures, f"{run['peak_megabytes']:.0f}", f"{rows:,}", f"{written:.0f}"])
    print(columns(table))


if __name__ == "__main__":
    main()
