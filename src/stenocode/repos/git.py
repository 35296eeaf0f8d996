"""Git as a transport and an object store. Nothing is checked out, so no hook or filter can run."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from stenocode.errors import StenoError
from stenocode.repos import credentials

HISTORY_COMMITS = 20
_MOST_TREE_BYTES = 150_000_000  # About a million files.
_ANSWER_SECONDS = 60
_PROBE_SECONDS = 20
_TRANSFER_SECONDS = 3600
_GUARDS = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_PASSING = re.compile(r"(?i)resolve host|connect|timed out|error: (?:5\d\d|429)|hung up|early EOF|empty reply")
_ADDRESS = re.compile(r"\S*[/\\]\S*")  # A repository may be called kafka-connect.
_CLONE = ("clone", "--quiet", "--bare", "--no-tags", "--single-branch", "--template=")
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_CONFIG_", "GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_PROXY", "GIT_HTTP")
_HELPER = """!f() { printf 'username=%s\\npassword=%s\\n' "$STENO_GIT_USER" "$STENO_GIT_PASSWORD"; }; f"""


class GitError(StenoError):
    """Git's own reason, which the caller puts into a sentence."""


class TreeEntry(NamedTuple):
    mode: str
    blob: str
    size: int | None  # None for a submodule, or a blob that a partial clone lacks.
    path: str


def may_pass(complaint: str) -> bool:
    """Whether git's complaint is of a network or a server that may be well again soon."""
    return bool(_PASSING.search(_ADDRESS.sub("", complaint)))


def _environment(protocols: str = "") -> dict[str, str]:
    """Ours, without GIT_DIR and the like from a calling hook, and without tracing, which would log credentials."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
    fixed = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1", "LC_ALL": "C"}
    return kept | fixed | {"GIT_ALLOW_PROTOCOL": protocols}


def _run(
    arguments: list[str],
    environment: dict[str, str],
    seconds: float = _TRANSFER_SECONDS,
    guards: Sequence[str] = _GUARDS,
) -> bytes:
    try:
        done = subprocess.run(
            ["git", *guards, *arguments],
            env=environment,
            cwd=os.path.abspath(os.sep),  # Away from any repository whose configuration git would pick up.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=seconds,
            start_new_session="SSH_ASKPASS_REQUIRE" in environment,  # With no terminal, SSH cannot ask on one.
        )
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"no answer within {seconds:.0f} s") from None
    if done.returncode:
        lines = credentials.scrub(done.stderr.decode(errors="replace")).splitlines()
        cause = next((line for line in lines if line.startswith(("fatal:", "ssh:"))), lines[-1] if lines else "")
        raise GitError(cause.removeprefix("fatal: ").rpartition("': ")[2].strip(" .")[:200] or "git failed")
    return done.stdout


def in_own(folder: Path, *arguments: str) -> str | None:
    """What git prints in the user's own repository, with its settings as they are. None if it fails."""
    try:
        found = _run(["-C", os.path.abspath(folder), *arguments], _environment(), _ANSWER_SECONDS, guards=())
    except GitError:
        return None
    return os.fsdecode(found).rstrip("\n")


def settings(pattern: str, file: Path | None = None) -> list[tuple[str, str]]:
    """Matching settings of the user's own configuration, or of one file. A key may have several values."""
    scope = ["--file", str(file)] if file else ["--global", "--includes"]
    try:
        found = _run(["config", *scope, "-z", "--get-regexp", pattern], _environment(), _ANSWER_SECONDS)
    except GitError:
        return []
    return [item.partition("\n")[::2] for item in os.fsdecode(found).split("\0") if item]


def configuration(file: Path | None, pattern: str) -> dict[str, str]:
    return dict(settings(pattern, file))


def _asked(directory: Path, *arguments: str) -> str | None:
    try:
        return _run([f"--git-dir={directory}", *arguments], _environment(), _ANSWER_SECONDS).decode().strip()
    except GitError:
        return None


def commit_of(directory: Path, ref: str) -> str | None:
    return _asked(directory, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")


def among(directory: Path, commits: Iterable[str]) -> set[str]:
    """Those of the commits that the repository has."""
    wanted = filter(str.isalnum, commits)
    return set((_asked(directory, "rev-list", "--no-walk", "--ignore-missing", *wanted, "--") or "").split())


def descends(directory: Path, commit: str, ancestor: str) -> bool:
    return _asked(directory, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit) is not None


def core_settings(directory: Path) -> dict[str, str]:
    """The `core` settings in force in a repository, from all of git's files. A name with no value is true."""
    try:
        command = [f"--git-dir={directory}", "config", "-z", "--get-regexp", r"^core\."]
        found = _run(command, _environment(), _ANSWER_SECONDS)
    except GitError:
        return {}
    items = (item.removeprefix("core.").partition("\n") for item in os.fsdecode(found).split("\0")[:-1])
    return {name: value if has_value else "true" for name, has_value, value in items}


def tracked_files(directory: Path, top: Path) -> list[str]:
    """The paths in the index. No file is compared with it, so no filter runs."""
    command = [f"--git-dir={directory}", f"--work-tree={top}", "ls-files", "-z", "--full-name", "--", ":/"]
    return os.fsdecode(_run(command, _environment(), _ANSWER_SECONDS)).split("\0")[:-1]


def head(directory: Path) -> str | None:
    """The commit at HEAD. A bare repository whose HEAD names a branch that is gone gives its newest branch."""
    newest = ["for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(objectname)", "refs/heads"]
    try:
        found = _run([f"--git-dir={directory}", "rev-parse", "--verify", "HEAD^{commit}"], _environment())
    except GitError:
        found = _run([f"--git-dir={directory}", *newest], _environment())
    return found.decode().strip() or None


def first_commits(directory: Path, commit: str) -> list[str]:
    """The oldest commits of the main line, root first. A library merged in as a subtree is not on that line."""
    try:
        found = _run([f"--git-dir={directory}", "rev-list", "--first-parent", commit, "--"], _environment())
    except GitError:
        return []
    return found.decode().split()[::-1][:HISTORY_COMMITS]


def last_commits(directory: Path, commit: str, count: int) -> list[str]:
    """The newest commits of the main line, oldest first. A merge stands for the branch that it brought in."""
    command = [f"--git-dir={directory}", "rev-list", "--first-parent", f"--max-count={count}", commit, "--"]
    return _run(command, _environment()).decode().split()[::-1]


class Objects:
    """Trees and blobs of one repository."""

    def __init__(self, environment: dict[str, str], reader: "subprocess.Popen[bytes]") -> None:
        self._environment, self._reader = environment, reader

    def tree(self, commit: str) -> Iterator[TreeEntry]:
        # A few trees that repeat each other can list billions of files, so only so much of the answer is taken.
        command, pipe = ["git", "ls-tree", "-r", "-z", "-l", commit], subprocess.PIPE
        with subprocess.Popen(command, env=self._environment, stdout=pipe, stderr=subprocess.DEVNULL) as lister:
            assert lister.stdout
            listed = lister.stdout.read(_MOST_TREE_BYTES)
        if len(listed) == _MOST_TREE_BYTES:
            raise GitError(f"its list of files is longer than {_MOST_TREE_BYTES // 10**6} MB")
        if lister.returncode:
            raise GitError("the tree of its newest commit is damaged or absent")
        for line in listed.split(b"\0")[:-1]:
            facts, _, path = line.partition(b"\t")
            mode, _, blob, size = facts.decode().split()
            yield TreeEntry(mode, blob, int(size) if size.isdecimal() else None, os.fsdecode(path))

    def read(self, blob: str) -> bytes | None:
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{blob}\n".encode())
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        if len(header) == 2:
            return None
        data = self._reader.stdout.read(int(header[2]) + 1) if header else b""
        if not header or len(data) <= int(header[2]):
            raise GitError(f"object {blob[:12]} is damaged")
        return data[:-1]


@contextmanager
def objects(directory: Path, commit: str) -> Iterator[Objects]:
    """Open the objects through an empty git directory of ours, so that the repository's configuration is not read."""
    with tempfile.TemporaryDirectory(prefix="steno-git-") as name:
        Path(name, "refs").mkdir()
        Path(name, "HEAD").write_text("ref: refs/heads/main\n")
        if len(commit) == 64:
            Path(name, "config").write_text("[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=sha256\n")
        environment = _environment() | {"GIT_DIR": name, "GIT_OBJECT_DIRECTORY": str(directory / "objects")}
        command, pipe = ["git", "cat-file", "--batch"], subprocess.PIPE
        with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as reader:
            yield Objects(environment, reader)


def _contact(arguments: list[str], url: str, login: tuple[str, str] | None, seconds: float, asks: bool = True) -> bytes:
    """`asks` lets SSH ask the user for a passphrase."""
    environment = _environment("http:https:ssh:git:file") | ({} if asks else {"SSH_ASKPASS_REQUIRE": "never"})
    options = ["-c", "http.lowSpeedLimit=100", "-c", "http.lowSpeedTime=300"]
    if login:
        # A helper bound to one origin, unlike a header, does not follow a redirect to another host.
        # The empty one before it keeps the user's own helpers from storing the token.
        origin = "{0.scheme}://{0.netloc}".format(urlsplit(url))
        options += ["-c", "credential.helper=", "-c", f"credential.{origin}.helper={_HELPER}"]
        environment |= {"STENO_GIT_USER": login[0], "STENO_GIT_PASSWORD": login[1]}
    return _run([*options, *arguments], environment, seconds)


def remote_head(url: str, login: tuple[str, str] | None) -> tuple[str, str | None] | None:
    """The commit of the default branch, whatever it is called today, and a branch name if HEAD leads nowhere."""
    for pattern in ("HEAD", "refs/heads/*"):
        listed = os.fsdecode(_contact(["ls-remote", "--", url, pattern], url, login, _ANSWER_SECONDS))
        commits = {name: commit for commit, _, name in (line.partition("\t") for line in listed.splitlines())}
        if "HEAD" in commits:
            return commits["HEAD"], None
        if commits and pattern != "HEAD":
            name = min(commits, key=lambda name: (name not in ("refs/heads/main", "refs/heads/master"), name))
            return commits[name], name.removeprefix("refs/heads/")
    return None


def refs(url: str, login: tuple[str, str] | None, patterns: Sequence[str]) -> str | None:
    """None if there is no answer. This is for questions that the user did not put, so it never asks for anything."""
    try:
        return os.fsdecode(_contact(["ls-remote", "--", url, *patterns], url, login, _PROBE_SECONDS, asks=False))
    except GitError:
        return None


def remote_has(url: str, login: tuple[str, str] | None, commit: str, folder: Path) -> bool:
    """Whether the commit is on the default branch. Only the history is transferred, into `folder`."""
    try:
        _contact([*_CLONE, "--filter=tree:0", "--", url, str(folder)], url, login, _TRANSFER_SECONDS)
    except GitError:
        return False
    return descends(folder, "HEAD", commit)


def clone_recent(url: str, login: tuple[str, str] | None, branch: str | None, folder: Path, depth: int) -> None:
    """A git directory with the newest commits and all their files."""
    command = [*_CLONE, *([f"--branch={branch}"] if branch else []), f"--depth={depth}"]
    _contact([*command, "--", url, str(folder)], url, login, _TRANSFER_SECONDS)


def clone(url: str, login: tuple[str, str] | None, branch: str | None, folder: Path, largest: int) -> tuple[Path, Path]:
    """Git directories with the history and with the newest files. Old versions of files are not transferred."""
    command = [*_CLONE, *([f"--branch={branch}"] if branch else [])]
    history, newest = folder / "history", folder / "newest"
    _contact([*command, "--filter=tree:0", "--", url, str(history)], url, login, _TRANSFER_SECONDS)
    try:
        _run([f"--git-dir={history}", "cat-file", "-e", "HEAD^{tree}"], _environment())
    except GitError:
        shallow = ["--depth=1", f"--filter=blob:limit={largest + 1}"]
        _contact([*command, *shallow, "--", url, str(newest)], url, login, _TRANSFER_SECONDS)
        return history, newest
    return history, history  # The server has no filters, and sent everything.
