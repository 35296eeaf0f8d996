"""Git hooks that refresh a local repository's model after a commit, beside the hooks that the user has."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from stenocode import config, layout, settings, storage
from stenocode.bundles import local_models
from stenocode.errors import StenoError
from stenocode.repos import git

_IN_CHECKOUT, _IN_BARE = ("post-commit", "post-merge", "post-rewrite"), ("post-receive",)
# It names no path and does nothing without our settings, so it is harmless in a hooks folder that is shared.
_BLOCK = b"""# stenocode: begin
if steno_python=$(git config --local --get steno.python); then
  ("$steno_python" -P -m stenocode hook run </dev/null >/dev/null 2>&1 &)
fi
# stenocode: end
"""
_OUR_LINES = re.compile(rb"# stenocode: begin\n.*?# stenocode: end\n", re.DOTALL)
_SHELL = re.compile(rb"#![^\n]*\b(?:ba|da|k|z)?sh\b[^\n]*\n")
_START, _ASIDE = b"#!/bin/sh\n", ".before-steno"
_CALL_THEIRS = f'if [ -x "$0{_ASIDE}" ]; then exec "$0{_ASIDE}" "$@"; fi\n'.encode()


def _locate(folder: Path) -> tuple[Path, list[Path]]:
    """The repository's top, and its hooks."""
    if (directory := git.in_own(folder, "rev-parse", "--absolute-git-dir")) is None:
        raise StenoError(f"{folder} is not a git repository; run this in one, or name one.")
    top = git.in_own(folder, "rev-parse", "--show-toplevel")
    root = Path(top or directory)
    hooks = root / (git.in_own(root, "rev-parse", "--git-path", "hooks") or "hooks")
    return root, [hooks / name for name in (_IN_CHECKOUT if top else _IN_BARE)]


def _write(hook: Path, script: bytes, mode: int = 0o755) -> None:
    with storage.atomic(hook) as partial:
        partial.write_bytes(script)
        partial.chmod(mode)


def _aside(hook: Path) -> Path:
    return hook.with_name(hook.name + _ASIDE)


def _add(hook: Path) -> None:
    theirs = hook.read_bytes() if hook.exists() else b""
    if _OUR_LINES.search(theirs):
        return
    if (first := _SHELL.match(theirs)) and not hook.is_symlink() and os.access(hook, os.X_OK):
        # At the top, since their script may end in `exit` or `exec`.
        _write(hook, first[0] + _BLOCK + theirs[first.end() :], hook.stat().st_mode)
    elif os.path.lexists(hook):
        if os.path.lexists(_aside(hook)):
            raise StenoError(f"Both {hook} and {_aside(hook).name} exist; delete the one that you do not need.")
        hook.rename(_aside(hook))
        _write(hook, _START + _BLOCK + _CALL_THEIRS)
    else:
        _write(hook, _START + _BLOCK)


def install(folder: Path) -> list[Path]:
    root, hooks = _locate(folder)
    for hook in hooks:
        _add(hook)
    for key, value in (("steno.python", sys.executable), ("steno.home", str(settings.home()))):
        if git.in_own(root, "config", "--local", key, value) is None:
            raise StenoError(f"The git configuration of {root} cannot be written; check its permissions.")
    return hooks


def uninstall(folder: Path) -> list[Path]:
    """Put the hooks back as they were. Those of a folder that other repositories may use stay, and do nothing here."""
    root, hooks = _locate(folder)
    git.in_own(root, "config", "--local", "--remove-section", "steno")
    shared = git.in_own(root, "config", "core.hooksPath") and not hooks[0].resolve().is_relative_to(root.resolve())
    changed = [hook for hook in hooks if not shared and hook.exists() and _OUR_LINES.search(hook.read_bytes())]
    for hook in changed:
        rest = _OUR_LINES.sub(b"", hook.read_bytes())
        if rest == _START + _CALL_THEIRS and os.path.lexists(_aside(hook)):
            _aside(hook).replace(hook)
        elif rest == _START:
            hook.unlink()
        else:
            _write(hook, rest, hook.stat().st_mode)
    return changed


def state(folder: Path) -> str | None:
    """One of "installed", "absent" and "broken", or None outside a repository."""
    try:
        root, hooks = _locate(folder)
    except StenoError:
        return None
    if (python := git.in_own(root, "config", "--local", "steno.python")) is None:
        return "absent"
    whole = all(hook.exists() and _OUR_LINES.search(hook.read_bytes()) for hook in hooks)
    places = python, git.in_own(root, "config", "--local", "steno.home") or ""
    return "installed" if whole and all(map(os.path.exists, places)) else "broken"


def log_of(folder: Path) -> Path:
    return settings.home() / "serve" / f"{local_models.name_for(folder)}.log"


def run(folder: Path) -> None:
    """What a hook starts. Of the processes that a burst of commits starts, one runs and one waits to run next."""
    root, _ = _locate(folder)
    if home := git.in_own(root, "config", "--local", "steno.home"):
        os.environ["STENO_HOME"] = home
    if os.name == "posix":
        os.nice(10)
        if os.getpgrp() != os.getpid():
            os.setsid()  # Closing the terminal does not end it.
    name, log = local_models.name_for(root), log_of(root)
    layout.make_folder(log.parent)
    with ExitStack() as running:
        with storage.locked_if_free(f"hook-next-{name}") as is_next:
            if not is_next:
                return
            running.enter_context(storage.locked(f"hook-{name}"))
            time.sleep(config.load().server.quiet_seconds)
        with open(log, "wb", opener=layout.opener) as output:
            command = [sys.executable, "-P", "-m", "stenocode", "models", "refresh", str(root)]
            subprocess.run(command, stdout=output, stderr=output, cwd=settings.home())
