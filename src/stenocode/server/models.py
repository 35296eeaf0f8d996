"""The engines: finding each document's, following new champions, and teaching them the open files.

Engines are used on one worker thread, so that edits are read while a model runs.
"""

import asyncio
import logging
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from stenocode import settings
from stenocode.bundles import local_layer, local_models, naming
from stenocode.errors import StenoError
from stenocode.languages import LANGUAGES
from stenocode.repos.identity import checkout_of
from stenocode.repos.ignore import is_ignored
from stenocode.server.buffers import without_secrets

if TYPE_CHECKING:
    from stenocode.engine.engine import Engine

T = TypeVar("T")
Key = tuple[str, str | None]  # The names of a model and of the local layer over it.

_MOST_ENGINES = 3
_MOST_CLOSED_FILES = 50
_PULL_SECONDS = 15 * 60
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Origin:
    """Where a document comes from."""

    folder: Path | None
    names: tuple[str, ...]  # The models that could serve it, best first.
    is_ignored: bool
    layers: tuple[str, ...] = ()  # The local layers that could lie over that model, likewise.
    checkout: Path | None = None  # Whose files suggestions may draw on.
    path: Path | None = None


@dataclass(frozen=True)
class Served:
    engine: "Engine"
    abbreviations: dict[str, frozenset[str]]


def _abbreviations(engine: "Engine") -> dict[str, frozenset[str]]:
    return {language: frozenset(engine.abbreviations(language)) for language in LANGUAGES}


def _locate(path: Path | None, workspaces: list[Path]) -> Origin:
    """A file's own repository comes first. Outside git, any folder above it may have been personalized."""
    folders: list[Path] = []
    for start in [*([path.parent] if path else []), *workspaces[:1]]:
        folders += [top] if (top := checkout_of(start.resolve())) else [start, *start.parents]
    folders = list(dict.fromkeys(folders))
    names = dict.fromkeys([*(local_models.name_for(folder, borrowing=True) for folder in folders), naming.BASE])
    ignored, layers = path is not None and is_ignored(path), tuple(map(local_layer.name_for, folders))
    checkout = next(filter(None, map(local_layer.readable_tree, folders)), None)
    return Origin(folders[0] if folders else None, tuple(names), ignored, layers, checkout, path)


class Models:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._worker = ThreadPoolExecutor(1, "engine")
        self._loading: dict[Key, tuple[object, asyncio.Future[Served | None]]] = {}
        self._pulls: dict[Path | None, tuple[float, subprocess.Popen[bytes]]] = {}
        # These belong to the worker.
        self._models: dict[Key, Served] = {}
        self._lessons: dict[str, tuple[Origin, dict[str, str]]] = {}
        self._closed: dict[str, None] = {}
        self._checkouts: set[Path] = set()

    def run(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.get_running_loop().run_in_executor(self._worker, work)

    async def serving(self, origin: Origin) -> Served | None:
        """The champion for a document. Asking costs a small file read, so nothing has to watch the folder."""
        self._pull(origin.folder)
        layer_name, layer = next(
            ((name, at) for name in origin.layers if (at := local_models.current(name))), (None, None)
        )
        for name in origin.names:
            if (folder := local_models.current(name)) is None:
                continue
            # A damaged version is restored under the same path, as a new folder.
            key, stamp = (name, layer_name), [(at, at.stat().st_ino) for at in (folder, layer) if at and at.exists()]
            known = self._loading.pop(key, None)
            if known is None or known[0] != stamp:
                known = stamp, asyncio.ensure_future(self._load(key, folder, layer))
            self._loading[key] = known
            while len(self._loading) > _MOST_ENGINES:
                del self._loading[oldest := next(iter(self._loading))]
                self._worker.submit(self._models.pop, oldest, None)
            if model := known[1].result() if known[1].done() else await asyncio.shield(known[1]):
                return model
        return None

    def learn(
        self, key: str, path: Path | None, workspaces: list[Path], texts: dict[str, str]
    ) -> "asyncio.Future[Origin]":
        """Queue a document's code. It is located afresh, as its remote or the ignore rules may have changed."""

        def work() -> Origin:
            try:
                origin = _locate(path, workspaces)
            except (OSError, StenoError, ValueError):
                _log.exception("The file's repository could not be read, so it counts as ignored.")
                origin = Origin(None, (naming.BASE,), is_ignored=True)
            self._learn(
                key, origin, {} if origin.is_ignored else {name: without_secrets(text) for name, text in texts.items()}
            )
            return origin

        return self.run(work)

    def closed(self, key: str, remember: bool) -> None:
        self._worker.submit(self._close, key, remember)

    def stop(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        for _, process in self._pulls.values():
            process.terminate()

    async def _load(self, key: Key, folder: Path, layer: Path | None) -> Served | None:
        try:
            return await self.run(lambda: self._open(key, folder, layer))
        except Exception as error:  # Whatever is wrong with a new version, the one before it still works.
            self._warn(f"Stenocode could not load {key[0]} and goes on without that version: {error}")
            return self._models.get(key)

    def _open(self, key: Key, folder: Path, layer: Path | None) -> Served:
        from stenocode.engine.engine import Engine

        engine = Engine(local_models.verified(folder), layer=layer and local_models.verified(layer))
        for checkout in self._checkouts:
            engine.add_checkout(checkout)
        for document, (origin, texts) in self._lessons.items():
            for language, text in texts.items() if key[0] in origin.names else ():
                engine.learn(f"{language}:{document}", text, language, origin.path)
        self._models[key] = Served(engine, _abbreviations(engine))
        return self._models[key]

    def _learn(self, key: str, origin: Origin, texts: dict[str, str]) -> None:
        _, earlier = self._lessons.pop(key, (origin, {}))
        self._closed.pop(key, None)
        if texts:
            self._lessons[key] = origin, texts
        self._checkouts.update(checkouts := [origin.checkout] if origin.checkout else [])
        for (name, _), model in self._models.items():
            for checkout in checkouts:
                model.engine.add_checkout(checkout)
            model.abbreviations.update(_abbreviations(model.engine))  # The person may have pinned or banned a word.
            for language in earlier.keys() - texts.keys():
                model.engine.forget(f"{language}:{key}")
            for language, text in texts.items() if name in origin.names else ():
                if text != earlier.get(language):
                    model.engine.learn(f"{language}:{key}", text, language, origin.path)

    def _close(self, key: str, remember: bool) -> None:
        if key not in self._lessons:
            return
        if remember:
            self._closed[key] = None
            if len(self._closed) <= _MOST_CLOSED_FILES:
                return
            key = next(iter(self._closed))
        self._learn(key, self._lessons[key][0], {})

    def _pull(self, folder: Path | None) -> None:
        """Fetch a team's champions in another process, which may fail or hang without harm to this one."""
        if not settings.variable("MLFLOW_TRACKING_URI"):
            return
        if earlier := self._pulls.get(folder):
            if earlier[1].poll() is None and time.monotonic() - earlier[0] > _PULL_SECONDS:
                earlier[1].terminate()
            if time.monotonic() - earlier[0] <= _PULL_SECONDS:
                return
        # -P keeps the working folder, which is the user's repository, off the import path.
        command = [
            sys.executable,
            "-P",
            "-m",
            "stenocode",
            "models",
            "pull",
            *(["--repo", str(folder)] if folder else []),
        ]
        quiet = subprocess.DEVNULL
        self._pulls[folder] = time.monotonic(), subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
