"""What is set up, and what is wrong. Each check yields a level and a sentence."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from stenocode import config, orchestration, settings, storage
from stenocode.bundles import bundle_files, local_models, naming
from stenocode.errors import StenoError
from stenocode.registry import checkup
from stenocode.repos import credentials, identity
from stenocode.service import hooks, prefect_api

OK, NOTE, PROBLEM = "ok", "note", "problem"
Findings = Iterator[tuple[str, str]]

_LEAST_FREE_BYTES = 10**9
_FLOWS = ("refresh", "catch-up", "refresh-corpus", "train-base", "ingest-telemetry", "fit-gates")


def _home() -> Findings:
    home = settings.home()
    with storage.scratch("steno-doctor") as folder:
        storage.write_text(folder / "probe", "probe")
    free = shutil.disk_usage(home).free
    if free < _LEAST_FREE_BYTES:
        yield PROBLEM, f"{home} has only {free / 1e6:,.0f} MB free; make room, as with `steno models prune`."
    else:
        yield OK, f"{home}, with {free / 1e9:,.1f} GB free."


def _git() -> Findings:
    yield (OK, found) if (found := shutil.which("git")) else (PROBLEM, "It is not installed; install it.")


def _models() -> Findings:
    if not (names := local_models.names()):
        yield NOTE, "There is none yet; run `steno personalize SOURCE`, or `steno models pull` in a team."
    in_use = {naming.BASE, naming.GATES, local_models.name_for(Path.cwd(), borrowing=True)}
    for name in names:
        if (folder := local_models.current(name)) is None:
            continue
        title = f"{name} version {folder.name}"
        if not bundle_files.is_whole(folder):
            yield PROBLEM, f"{title} is damaged; run `steno models pull`."
        elif name not in in_use:
            yield OK, f"{title} is whole."
        else:
            try:
                checkup.require(name, folder, title)
                yield OK, f"{title} loads and answers."
            except checkup.Unusable as error:
                yield PROBLEM, str(error)


def _registry() -> Findings:
    address = settings.variable("MLFLOW_TRACKING_URI")
    if not address and not (settings.home() / "mlruns" / "mlflow.db").exists():
        yield OK, "None is configured, so the first run makes one in the home."
        return
    settings.set_defaults({"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "10"})
    from stenocode.registry import versions
    from stenocode.release import freshness

    rows = versions.listing()
    yield OK, f"{credentials.split(address)[0] if address else settings.home() / 'mlruns'} has {len(rows)} versions."
    for row in rows:
        if row["champion"] and (here := local_models.current(row["name"])) and here.name != str(row["version"]):
            yield NOTE, f"The champion of {row['name']} is version {row['version']}; run `steno models pull`."
        if row["on_hold"]:
            yield NOTE, f"{row['name']} is on hold at version {row['version']}; `steno models release` ends that."
    for row in freshness.held():
        step = f"restore the code, or run `steno models promote {row['name']} {row['version']}`"
        yield PROBLEM, f"Version {row['version']} of {row['name']} is not in use, since {row['declined']}; {step}."
    for name in freshness.staying_on_old_bases():
        yield NOTE, f"{name} stays on an older base, where it goes on learning; `steno models list` has the reason."
    if behind := freshness.behind_base():
        yield NOTE, f"{len(behind)} personal models are built on an older base; run `steno models refresh`."


def _config() -> Findings:
    chosen = config.load()
    if not config.path().exists():
        yield OK, f"There is no {config.path()}; only `steno serve` needs one."
        return
    base = "and base training" if chosen.base else "and no base training"
    yield OK, f"{config.path()} has {len(chosen.repositories)} repositories {base}."
    for source in [*chosen.repositories, *(chosen.base.sources if chosen.base else ())]:
        if not identity.is_remote(source) and not os.path.isdir(source):
            yield PROBLEM, f"{source} does not exist; correct it or take it out."


def _prefect() -> Findings:
    if not orchestration.find():
        level = NOTE if config.path().exists() else OK
        yield level, "No server runs, so each command starts its own; schedules and webhooks need `steno serve`."
        return
    deployed = prefect_api.deployments()
    yield OK, f"{credentials.split(os.environ['PREFECT_API_URL'])[0]} has {len(deployed)} of our deployments."
    if idle := [each for each in deployed if each["paused"] or each["status"] != "READY"]:
        yield PROBLEM, f"Nothing runs {len(idle)} of them; start `steno serve` or the worker."
    for flow in _FLOWS:
        for run in prefect_api.runs(flow, "COMPLETED", "FAILED", "CRASHED", limit=1):
            if run["state_type"] != "COMPLETED":
                cause = str(run["state"]["message"]).rpartition("StenoError: ")[2]
                yield PROBLEM, f"The last run of {flow} did not finish. {cause}"


def _hook() -> Findings:
    match hooks.state(Path.cwd()) if shutil.which("git") else None:
        case "absent":
            yield OK, "This repository has none; `steno hook install` refreshes its model after each commit."
        case "broken":
            yield PROBLEM, "It was overwritten, or its Python or home has moved; run `steno hook install` again."
        case "installed":
            log = hooks.log_of(Path.cwd())
            lines = log.read_text(errors="replace").splitlines() if log.exists() else []
            failed = any(line.startswith(("steno: ", "Traceback ")) for line in lines)
            yield (PROBLEM, f"Its last run failed; see {log}.") if failed else (OK, "It is installed here.")


_CHECKS: dict[str, Callable[[], Findings]] = {
    "home": _home,
    "git": _git,
    "models": _models,
    "registry": _registry,
    "config": _config,
    "prefect": _prefect,
    "hook": _hook,
}


def examine() -> list[dict[str, str]]:
    rows = []
    for subject, check in _CHECKS.items():
        try:
            for level, message in check():
                rows.append({"subject": subject, "level": level, "message": message})
        except (StenoError, OSError) as error:
            rows.append({"subject": subject, "level": PROBLEM, "message": str(error)})
    return rows
