"""The engines: finding each document's, following new champions, and teaching them the open files.

Engines are used on one worker thread, so that edits are read while a model runs.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from stenocode.bundles import local_layer, local_models, naming
from stenocode.errors import StenoError
from stenocode.languages import LANGUAGES
from stenocode.repos.identity import checkout_of
from stenocode.repos.ignore import is_ignored
from stenocode.server import memory
from stenocode.server.buffers import without_secrets

if TYPE_CHECKING:
    from stenocode.engine.engine import Engine

T = TypeVar("T")
Key = tuple[str, str | None]  # The names of a model and of the local layer over it.

_MOST_MODELS, _MOST_LAYERS = 3, 12
_MOST_CLOSED_FILES = 50
_BASES = naming.BASE, naming.STARTER
_BARE = "counts"  # In place of a name, where there is no model.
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
    stamp: object  # Of its bundle.


def _abbreviations(engine: "Engine") -> dict[str, frozenset[str]]:
    return {language: frozenset(engine.abbreviations(language)) for language in LANGUAGES}


def _locate(path: Path | None, workspaces: list[Path]) -> Origin:
    """A file's own repository comes first. Outside git, any folder above it may have been personalized."""
    folders: list[Path] = []
    for start in [*([path.parent] if path else []), *workspaces[:1]]:
        folders += [top] if (top := checkout_of(start.resolve())) else [start, *start.parents]
    folders = list(dict.fromkeys(folders))
    names = dict.fromkeys([*(local_models.name_for(folder, borrowing=True) for folder in folders), *_BASES])
    ignored = path is not None and is_ignored(path)
    checkout = next(filter(None, map(local_layer.readable_tree, folders)), None) or _project(path, workspaces)
    layers = map(local_layer.name_for, [checkout] if checkout else folders)
    return Origin(folders[0] if folders else None, tuple(names), ignored, tuple(layers), checkout, path)


def _project(path: Path | None, workspaces: list[Path]) -> Path | None:
    """Outside git, the folder that the editor was opened on. Not one that holds all of a person's files."""
    around = (each.resolve() for each in workspaces if path is None or path.is_relative_to(each))
    return next((each for each in around if each.is_dir() and not Path.home().resolve().is_relative_to(each)), None)


def _choices(origin: Origin) -> Iterator[tuple[Key, Path | None, Path | None]]:
    """The models that there are for a document, best first, each with its folder and its layer's."""
    over, layer = next(((name, at) for name in origin.layers if (at := local_models.current(name))), (None, None))
    yield from (((name, over), folder, layer) for name in origin.names if (folder := local_models.current(name)))
    yield (_BARE, over), None, layer


class Models:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._worker = ThreadPoolExecutor(1, "engine")
        self._loading: dict[Key, tuple[Sequence[object], asyncio.Future[Served | None]]] = {}
        # These belong to the worker.
        self._models: dict[Key, Served] = {}
        self._lessons: dict[str, tuple[Origin, dict[str, str]]] = {}
        self._closed: dict[str, None] = {}
        self._checkouts: set[Path] = set()

    def run(self, work: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.get_running_loop().run_in_executor(self._worker, work)

    async def serving(self, origin: Origin) -> Served | None:
        """The champion for a document. Asking costs a small file read, so nothing has to watch the folder."""
        for choice in _choices(origin):
            if model := await self._held(*choice):
                return model
        return None

    async def _held(self, key: Key, folder: Path | None, layer: Path | None) -> Served | None:
        # A damaged version is restored under the same path, as a new folder.
        stamps = [at and at.exists() and (at, at.stat().st_ino) for at in (folder, layer)]
        known = self._loading.pop(key, None)
        if known is None or known[0] != stamps:
            known = stamps, asyncio.ensure_future(self._load(key, folder, layer, stamps[0]))
        self._loading[key] = known
        while len(self._loading) > _MOST_LAYERS or len({name for name, _ in self._loading}) > _MOST_MODELS:
            self._drop(next(iter(self._loading)))
        return known[1].result() if known[1].done() else await asyncio.shield(known[1])

    def keep_only(self, origins: Iterable[Origin]) -> None:
        """Close the engines that no longer serve any of these, since a layer or a backbone has come."""
        wanted = {next(_choices(origin))[0] for origin in origins}
        loaded = {key: loading.result() for key, (_, loading) in self._loading.items() if loading.done()}
        if any(map(loaded.get, wanted)) and all(loaded.get(key, True) for key in wanted):  # Or a fallback is serving.
            for key in loaded.keys() - wanted:
                self._drop(key)

    def _drop(self, key: Key) -> None:
        del self._loading[key]
        self._worker.submit(self._models.pop, key, None)

    def learn(
        self, key: str, path: Path | None, workspaces: list[Path], texts: dict[str, str]
    ) -> "asyncio.Future[Origin]":
        """Queue a document's code. It is located afresh, as its remote or the ignore rules may have changed."""

        def work() -> Origin:
            try:
                origin = _locate(path, workspaces)
            except (OSError, StenoError, ValueError):
                _log.exception("The file's repository could not be read, so it counts as ignored.")
                origin = Origin(None, _BASES, is_ignored=True)
            self._learn(
                key, origin, {} if origin.is_ignored else {name: without_secrets(text) for name, text in texts.items()}
            )
            memory.give_back()
            return origin

        return self.run(work)

    def closed(self, key: str, remember: bool) -> None:
        self._worker.submit(self._close, key, remember)

    def stop(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    async def _load(self, key: Key, folder: Path | None, layer: Path | None, stamp: object) -> Served | None:
        def load() -> Served:
            if key not in self._models or self._models[key].stamp != stamp:
                self._open(key, folder, stamp)
            return self._models[key]

        def lay(model: Served) -> None:
            model.engine.lay(layer and local_models.verified(layer))
            model.abbreviations.update(_abbreviations(model.engine))
            memory.give_back()

        try:
            await self.run(partial(lay, await self.run(load)))
        except Exception as error:  # Whatever is wrong with a new version, the one before it still works.
            self._warn(f"Stenocode could not load {key[0]} and goes on without that version: {error}")
        return self._models.get(key)

    def _open(self, key: Key, folder: Path | None, stamp: object) -> None:
        from stenocode.engine.engine import Engine

        loaded = next((each.engine for each in self._models.values() if each.stamp == stamp), None)
        engine = loaded.twin() if loaded else Engine(folder and local_models.verified(folder))
        for checkout in self._checkouts:
            engine.add_checkout(checkout)
        for document, (origin, texts) in self._lessons.items():
            for language, text in texts.items() if key[0] in (*origin.names, _BARE) else ():
                engine.learn(f"{language}:{document}", text, language, origin.path)
        self._models[key] = Served(engine, _abbreviations(engine), stamp)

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
            for language, text in texts.items() if name in (*origin.names, _BARE) else ():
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
