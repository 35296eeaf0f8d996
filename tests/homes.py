"""Homes that are also someone's project, and what other users can read in them."""

import os
import stat

OWN_FILES = [
    "cache/keys.py",
    "corpus/clones/dolly/notes.txt",
    "corpus/repositories/list.txt",
    "corpus/requests/wishes.json",
    "corpus/snapshots/2024/words.txt",
    "corpus/snapshots/.gitkeep",
    "datasets/iris/rows.csv",
    "locks/door.py",
    "mlruns/.gitkeep",
    "models/chess/champion",
    "models/user.py",
    "prefect/flows.txt",
    "reports/evaluation-final/lines.parquet",
    "training/run1/model/job.json",
    "work/doctor/shifts.txt",
]


def write_project(home):
    """Gives a function that checks that the project's files, and the modes of all its parts, are as they were."""
    for name in OWN_FILES:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(f"# {name}\n")
    open_up(home)
    for path in home.rglob("*"):
        os.utime(path, (0, 0))
    before = {path: path.stat().st_mode for path in (home, *home.rglob("*"))}

    def check():
        assert {path: path.stat().st_mode for path in before} == before
        assert all((home / name).read_text() == f"# {name}\n" for name in OWN_FILES)

    return check


def open_up(home):
    """The modes that the usual umask gives."""
    for path in (home, *home.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)


def readable_by_others(home):
    """The files that another user gets to, if the home itself lets them in."""
    found = set()
    for folder, folders, files in os.walk(home):
        folders[:] = [name for name in folders if os.stat(f"{folder}/{name}").st_mode & (stat.S_IXGRP | stat.S_IXOTH)]
        found |= {f"{folder}/{name}" for name in files if os.stat(f"{folder}/{name}").st_mode & 0o066}
    return {os.path.relpath(path, home) for path in found}
