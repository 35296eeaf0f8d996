"""Opening a project with an empty home: python -m benchmarks.first_open SOURCE [--commits N]

It times the counts, the backbone (from the hub's cache, if that has it), a save, and a switch to N commits later.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.keystrokes import check_out
from stenocode.server.client import Editor
from stenocode.text_tables import columns

_NAMES = "quokka_at_the_start", "wombat_on_the_branch", "numbat_just_saved"


def _seconds(started: float, is_done: Callable[[], object]) -> str:
    while not is_done():
        time.sleep(0.1)
    return f"{time.monotonic() - started:.1f} s"


def _commit(repo: Path, name: str) -> None:
    (repo / f"{name}.py").write_text(f"{name} = 1\n")
    for arguments in (["add", "."], ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", name]):
        subprocess.run(["git", "-C", repo, *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", metavar="SOURCE")
    parser.add_argument("--commits", type=int, default=20)
    arguments, (first, later, saved) = parser.parse_args(), _NAMES
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        check_out(arguments.source, arguments.commits, repo := Path(work, "repo").resolve())
        for branch, start, name in (("later", "FETCH_HEAD", later), ("now", "main", first)):
            subprocess.run(["git", "-C", repo, "checkout", "-qb", branch, start], check=True)
            _commit(repo, name)
        rows = [("Lines of Python", f"{sum(path.read_bytes().count(10) for path in repo.rglob('*.py')):,}")]
        started = time.monotonic()
        with Editor(repo, env={"STENO_HOME": f"{work}/home"}) as editor:
            tab = editor.open(repo / "new.py", "x = ")

            def knows(name: str) -> bool:
                tab.edit(4, len(tab.text), name[:5])
                return name in tab.complete()

            rows.append(("From the server's start to a name from the counts", _seconds(started, lambda: knows(first))))
            rows.append(
                ("To the backbone", _seconds(started, lambda: knows(first) and tab.status["model"] == "starter"))
            )
            time.sleep(3)
            subprocess.run(["git", "-C", repo, "checkout", "-q", "later"], check=True)
            rows.append(("From a switch to a new name", _seconds(started := time.monotonic(), lambda: knows(later))))
            rows.append(("To forgetting an old one", _seconds(started, lambda: not knows(first))))
            (other := editor.open(repo / "saved.py", f"{saved} = 1\n")).save()
            other.close()
            rows.append(("From a save", _seconds(time.monotonic(), lambda: knows(saved))))
    print(columns(rows))


if __name__ == "__main__":
    main()
