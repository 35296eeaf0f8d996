"""Made-up code in real folders and git repositories."""

import os
import random
import subprocess

IDENTITY = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in
            (("NAME", "Test"), ("EMAIL", "test@example.invalid"), ("DATE", "2020-01-01T00:00:00Z"))}  # fmt: skip


def git(folder, *arguments, input=None, check=True):
    environment = os.environ | IDENTITY | {"GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, env=environment, input=input, capture_output=True, text=True, check=check).stdout


def code(seed, lines=40):
    """Python that shares nothing with that of another seed."""
    draw = random.Random(seed).randrange
    return "".join(f"name_{draw(10**6)} = call_{draw(10**6)}(item_{draw(10**6)}, {draw(999)})\n" for _ in range(lines))


def project(name, count=6, folder="src"):
    return {f"{folder}/{name}_{index}.py": code(f"{name}{index}") for index in range(count)}


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def commit(folder, files):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main", "--template=")
    git(folder, "add", "-A", "-f")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Change")
    return folder


def clone(folder, target, *options):
    git(target.parent, "clone", "-q", *options, folder, target)
    return target


def texts(snapshot):
    return dict(snapshot.scan().select("path", "text").collect().iter_rows())


def reasons(snapshot):
    return dict(snapshot.verdicts().drop_nulls("reason").select("path", "reason").collect().iter_rows())


def stored(home):
    """Everything under a folder as bytes, with Parquet unpacked."""
    import polars as pl

    files = [path for path in home.rglob("*") if path.is_file()]
    tables = [pl.read_parquet(path).write_json().encode() for path in files if path.suffix == ".parquet"]
    return b"".join([*tables, *(path.read_bytes() for path in files)])
