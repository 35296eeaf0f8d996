"""From a signed push to a new champion, and to a running language server offering a name from that commit.

python -m benchmarks.push [FOLDER] [--lines N] [--pushes N]

It takes the current base model to a real MLflow server, starts `steno serve`, and makes a git repository of the
folder's Python code (by default, an installed package).
"""

import argparse
import os
import sysconfig
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import servers
from stenocode import orchestration, progress
from stenocode.bundles import local_models, naming
from stenocode.server.client import Editor
from stenocode.service import prefect_api
from stenocode.text_tables import columns


def _copy(source: Path, target: Path, lines: int) -> int:
    taken = 0
    for path in sorted(source.rglob("*.py")):
        if taken < lines:
            (copy := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(code := path.read_bytes())
            taken += code.count(b"\n")
    return taken


def _cpu_seconds() -> float:
    """Of this process and all below it, living or ended."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    times = [process.as_dict(["cpu_times"])["cpu_times"] for process in family if process.is_running()]
    return float(sum(sum(each[:4]) for each in times if each))


def _idle(flow: str, runs: int) -> bool:
    if failed := prefect_api.runs(flow, "FAILED", "CRASHED"):
        raise SystemExit(failed[0]["state"]["message"])
    return len(prefect_api.runs(flow, "COMPLETED")) >= runs


def _push(repository: Path, port: int, editor: Editor, number: int) -> list[object]:
    name, model = f"quokka_ledger_{'abcdefghij'[number]}", local_models.name_for(repository)
    servers.commit(repository, name)
    before, cpu, start = local_models.current(model), _cpu_seconds(), time.monotonic()
    servers.deliver(port, servers.push_payload(repository.as_uri())).raise_for_status()
    servers.until(lambda: local_models.current(model) != before, 600, 0.1)
    champion, cpu = time.monotonic() - start, _cpu_seconds() - cpu
    if name not in editor.open(repository / f"typing{number}.py", f"x = {name[:-1]}").complete():
        raise SystemExit(f"The language server does not offer {name}.")
    return [number + 1, *(f"{value:.1f}" for value in (champion, time.monotonic() - start, cpu, os.getloadavg()[0]))]


def _benchmark(work: Path, base: Path, code: Path, lines: int, pushes: int) -> None:
    repository, port = work / "repository", servers.free_port()
    lines = _copy(code, repository, lines)
    servers.commit(repository, "first_commit")
    os.environ.update(STENO_HOME=str(work / "home"), MLFLOW_TRACKING_URI=f"http://127.0.0.1:{port}")
    with servers.mlflow_server(work / "mlflow", port):
        from stenocode.registry import versions

        servers.until(lambda: servers.answers(f"http://127.0.0.1:{port}/health"))
        versions.promote(naming.BASE, versions.register(naming.BASE, base), base)
        with servers.serving(work, [repository.as_uri()]) as webhook, Editor(repository) as editor:
            progress.say("Building the first version, which is not timed")
            orchestration.find()
            servers.until(lambda: _idle("catch-up", 1), 600, 1)
            editor.open(repository / "warm.py", "x = fir").complete()
            rows: list[list[object]] = [["PUSH", "TO CHAMPION, S", "TO EDITOR, S", "CPU, S", "LOAD"]]
            for number in range(pushes):
                rows.append(_push(repository, webhook, editor, number))
                servers.until(lambda: _idle("refresh", len(rows) - 1), every=1)
    print(f"{lines:,} lines, {os.cpu_count()} cores. The times include 3 s of waiting for further pushes.")
    print(columns(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("code", nargs="?", type=Path, default=Path(sysconfig.get_paths()["purelib"], "prefect"))
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--pushes", type=int, default=1, choices=range(1, 11), metavar="N")
    arguments, base = parser.parse_args(), local_models.find()
    for name in ("PREFECT_API_URL", "STENO_CONFIG"):  # Nothing of a benchmark belongs on a team's servers.
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as work:
        _benchmark(Path(work).resolve(), base, arguments.code, arguments.lines, arguments.pushes)


if __name__ == "__main__":
    main()
