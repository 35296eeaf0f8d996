"""The open files and notebooks, and the models that serve them."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from stenocode.server.buffers import MOST_CHARACTERS, Buffer, Point
from stenocode.server.documents import Cell, OpenFile
from stenocode.server.highlights import Highlights
from stenocode.server.models import Models, Origin, Served

NO_MODEL = (
    "Stenocode has no model yet: run `steno personalize .` in your repository, "
    "or `steno models pull` if your team has a registry."
)
TOO_LARGE = f"Stenocode skips files of more than {MOST_CHARACTERS:,} characters."


class Screen(Protocol):
    """What the server can put in front of the person."""

    def warn(self, message: str) -> None: ...
    def status(self, uri: str, model: str | None, message: str | None) -> None: ...
    def highlight(self, buffer: Buffer, marks: list[tuple[Point, str]]) -> None: ...


@dataclass
class View:
    """An open cell, with what the server keeps for it."""

    cell: Cell
    document: OpenFile
    highlights: Highlights
    abbreviations: dict[str, frozenset[str]] = field(default_factory=dict)  # Not the model, which could never be freed.
    is_ignored: bool = True
    status: tuple[str | None, str | None] | None = None

    @property
    def buffer(self) -> Buffer:
        return self.cell.buffer


class Workspace:
    def __init__(self, screen: Screen, folders: list[Path]) -> None:
        self.folders = folders
        self.models = Models(screen.warn)
        self.views: dict[str, View] = {}
        self.documents: dict[str, OpenFile] = {}
        self._screen = screen
        self._origins: dict[str, asyncio.Future[Origin]] = {}
        self._focused: OpenFile | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._told_no_model = False

    def open(self, document: OpenFile) -> None:
        self.documents[document.uri] = document
        for cell in document.cells:
            self.add(document, cell)
        self.focus(document)
        self._start(self._prepare(document))

    async def _prepare(self, document: OpenFile) -> None:
        """Have the engine read the file and its checkout before the first key. The caret is not known yet."""
        view = self.views.get(document.cells[-1].buffer.uri) if document.cells else None
        with suppress(Exception):  # The first request meets the same fault, and reports it.
            model = view and await self.model(view)
            if not (view and model and document is self._focused):
                return
            if place := document.place(view.cell, Point(len(view.buffer.lines) - 1, 0)):
                before, after = place.sides()
                await self.models.run(lambda: model.engine.prepare(before, place.language.name, after, document.path))

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def add(self, document: OpenFile, cell: Cell) -> None:
        self.views[cell.buffer.uri] = View(cell, document, Highlights(cell.buffer))

    def saved(self, document: OpenFile) -> None:
        document.saved = document.texts()
        self.teach(document)

    def close(self, document: OpenFile) -> None:
        if document.saved is not None:
            self.models.learn(document.uri, document.path, self.folders, document.saved)
        del self.documents[document.uri], self._origins[document.uri]
        self._focused = None if self._focused is document else self._focused
        self.models.closed(document.uri, remember=document.saved is not None)

    def focus(self, document: OpenFile) -> None:
        """Learn the document that the person has just left, and forget the one that they are in.

        The engine reads that one around the caret. A second, older copy would vouch for its own abbreviations.
        """
        if (left := self._focused) is not document and self.documents.get(document.uri) is document:
            self._focused = document
            if left:
                self.teach(left)
            self.teach(document)

    async def model(self, view: View) -> Served | None:
        if (located := self._origins.get(view.document.uri)) is None:
            return None
        origin = located.result() if located.done() else await asyncio.shield(located)
        view.is_ignored = origin.is_ignored
        model = None if view.buffer.skipped else await self.models.serving(origin)
        view.abbreviations = model.abbreviations if model else {}
        message = TOO_LARGE if view.buffer.skipped else None if model else NO_MODEL
        if view.status != (status := (model.engine.version if model else None, message)):
            view.status = status
            self._screen.status(view.buffer.uri, *status)
        if message == NO_MODEL and not self._told_no_model:
            self._told_no_model = True
            self._screen.warn(NO_MODEL)
        return model

    def teach(self, document: OpenFile) -> None:
        """Queue the lesson at once, so that it comes before any request that follows."""
        texts = {} if document is self._focused else document.texts()
        self._origins[document.uri] = self.models.learn(document.uri, document.path, self.folders, texts)
        views = [view for cell in document.cells if (view := self.views.get(cell.buffer.uri))]

        async def load() -> None:
            try:
                for view in views:
                    await self.model(view)
            except Exception as error:
                self._screen.warn(f"Stenocode could not find this file's model: {error}")

        self._start(load())
