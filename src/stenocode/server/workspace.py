"""The open files and notebooks, and the models that serve them."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from stenocode.languages import Language
from stenocode.server import tutorial
from stenocode.server.buffers import MOST_CHARACTERS, Buffer, Point
from stenocode.server.chores import Chores
from stenocode.server.documents import Cell, OpenFile
from stenocode.server.guessed_lines import GuessedLines
from stenocode.server.highlights import Highlights
from stenocode.server.models import Models, Origin, Served
from stenocode.server.options import Options

_RESTING_SECONDS = 0.3
TOO_LARGE = f"Stenocode skips files of more than {MOST_CHARACTERS:,} characters."


class Status(NamedTuple):
    model: str | None
    message: str | None = None  # What is wrong.
    busy: str | None = None  # What is being done in the background.
    is_on: bool = True


class Screen(Protocol):
    """What the server can put in front of the person."""

    def warn(self, message: str) -> None: ...
    def status(self, uri: str, status: Status) -> None: ...
    def progress(self, step: str | None) -> None: ...
    def marks(self, view: "View") -> None: ...
    def saved(self, keys: int) -> None: ...


@dataclass
class View:
    """An open cell, with what the server keeps for it."""

    cell: Cell
    document: OpenFile
    highlights: Highlights
    guesses: GuessedLines
    abbreviations: dict[str, frozenset[str]] = field(default_factory=dict)  # Not the model, which could never be freed.
    is_ignored: bool = True
    is_beside_another: bool = False  # Another language server lists words here too.
    status: Status | None = None
    shown_marks: object = ([], [])

    @property
    def buffer(self) -> Buffer:
        return self.cell.buffer


class Workspace:
    def __init__(self, screen: Screen, folders: list[Path], options: Options) -> None:
        self.folders, self.options, self.is_paused = folders, options, False
        self.models, self.chores = Models(screen.warn), Chores(self.look_again)
        self.views: dict[str, View] = {}
        self.documents: dict[str, OpenFile] = {}
        self._screen = screen
        self._origins: dict[str, asyncio.Future[Origin]] = {}
        self._focused: OpenFile | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._preparing: asyncio.Task[None] | None = None

    def serves(self, language: Language) -> bool:
        return self.options.serves(language) and not self.is_paused

    def _is_on(self, view: View) -> bool:
        return not self.is_paused and (not (code := view.cell.code()) or any(self.serves(each) for _, each in code))

    def _tell(self, view: View, status: Status) -> None:
        if view.status != status:
            view.status = status
            self._screen.status(view.buffer.uri, status)

    def open(self, document: OpenFile) -> None:
        self.documents[document.uri] = document
        for cell in document.cells:
            self.add(document, cell)
        self.focus(document)
        if view := self.views.get(document.cells[-1].buffer.uri) if document.cells else None:
            self.prepare(view, Point(max(len(view.buffer.lines) - 1, 0), 0))  # The caret is not known yet.

    def prepare(self, view: View, caret: Point | None, seconds: float = _RESTING_SECONDS) -> None:
        """Have the engine read the code there, if the caret rests and no request comes. None calls that off."""

        async def read(caret: Point) -> None:
            revision, document = view.buffer.revision, view.document
            await asyncio.sleep(seconds)
            with suppress(Exception):  # The first request meets the same fault, and reports it.
                model = await self.model(view)
                is_there = document is self._focused and view.buffer.revision == revision
                if model and is_there and (place := document.place(view.cell, caret)):
                    before, after = place.sides()
                    await self.models.run(
                        lambda: model.engine.prepare(before, place.language.name, after, document.path)
                    )

        if self._preparing:
            self._preparing.cancel()
        self._preparing = caret and asyncio.ensure_future(read(caret))

    def look_again(self) -> None:
        """The local models or the settings may have changed."""

        async def load() -> None:
            with suppress(Exception):
                for document in [self._focused] if self._focused else []:
                    for cell in document.cells:
                        await self.model(self.views[cell.buffer.uri])
                self.models.keep_only([each.result() for each in self._origins.values() if each.done()])

        self._screen.progress(step := self.chores.step())
        for view in self.views.values():
            if view.status:
                self._tell(view, view.status._replace(busy=step, is_on=self._is_on(view)))
        self._start(load())

    def _start(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def add(self, document: OpenFile, cell: Cell) -> None:
        self.views[cell.buffer.uri] = View(cell, document, Highlights(cell.buffer), GuessedLines(cell.buffer))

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
            self.teach(document)
            if left:
                self.teach(left)

    async def model(self, view: View) -> Served | None:
        if (located := self._origins.get(view.document.uri)) is None:
            return None
        origin = located.result() if located.done() else await asyncio.shield(located)
        view.is_ignored = origin.is_ignored or tutorial.is_page(view.buffer.lines)
        is_on = self._is_on(view)
        model = None
        if is_on and not view.buffer.skipped:
            self.chores.attend(origin.folder, origin.checkout)
            model = await self.models.serving(origin)
        view.abbreviations, status = model.abbreviations if model else {}, Status(None, is_on=is_on)
        if model:
            model.engine.follow_habits(self.options.learning)
            if not (has_backbone := model.engine.model.backbone is not None):
                self.chores.fetch_backbone()
            failure = self.chores.failure(origin.checkout, has_backbone)
            status = Status(model.engine.version, failure, self.chores.step())
        elif is_on:
            status = Status(None, TOO_LARGE)
        self._tell(view, status)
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
