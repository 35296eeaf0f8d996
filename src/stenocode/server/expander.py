"""The expand and cycle keys. A line is read as it stood when the key was pressed, however late the model is."""

from stenocode.errors import StenoError
from stenocode.server import alignment, expansions, guesses, indentation
from stenocode.server.buffers import Edit, Point, adds_marker
from stenocode.server.documents import Place
from stenocode.server.expansions import ExpandedLine
from stenocode.server.presses import Press, pressed
from stenocode.server.session import Session
from stenocode.server.workspace import Screen, View

_ALTERNATIVES = 5


class Expander:
    def __init__(self, session: Session, screen: Screen) -> None:
        self._session, self._screen = session, screen
        self._ledger, self._keeper = session.ledger, session.ledger.keeper
        self._latest: ExpandedLine | None = None

    async def expand(self, view: View, caret: Point, mode: str | None) -> Edit | None:
        """The edit that expands the caret's line and opens the next. None if the buffer changed."""
        revision, line = view.buffer.revision, view.buffer.lines[caret.row]
        opening, place = indentation.opening(view.document, view.cell, caret)
        with pressed(view.buffer, caret) as press:
            expanded = await self.read(view, press, place, mode) if place else line
        if view.buffer.revision != revision:
            return None
        opening = indentation.after_expansion(opening, view.document, view.cell, caret.row, expanded)
        indent, typed = opening.indent(expanded), line[: opening.column]
        cursor, added = Point(caret.row + 1, len(indent)), f"\n{indent}{opening.closing}"
        if expanded == typed:
            return Edit(Point(caret.row, opening.column), added, cursor)
        self._keeper.typed(1)  # The key stands in for Enter.
        return Edit(Point(caret.row, 0), expanded + added, cursor)

    async def expand_in_place(
        self, view: View, row: int, mode: str | None, earlier: tuple[str, int] | None
    ) -> Edit | None:
        """The edit for a line below which the editor has opened one. `earlier` is the text and row at the key."""
        document, cell, its_row = view.document, view.cell, row
        if earlier:
            (document, cell), its_row = document.with_text(cell, earlier[0]), earlier[1]
        lines = cell.buffer.lines
        if its_row >= len(lines):
            return None
        typed, below = lines[its_row], lines[its_row + 1 : its_row + 2]
        opening, place = indentation.opening(document, cell, Point(its_row, len(typed)))
        with pressed(view.buffer, Point(row, len(view.buffer.lines[row]))) as press:
            expanded = await self.read(view, press, place, mode) if place else typed
        if expanded == typed:
            return None
        opening = indentation.after_expansion(opening, document, cell, its_row, expanded)
        return Edit(Point(row, 0), expanded, indent=opening.missing(expanded, below))

    async def expand_and_stay(self, view: View, caret: Point, mode: str | None) -> Edit | None:
        """The edit that only expands the caret's line. It is for the line as it was at the key."""
        typed = view.buffer.lines[caret.row]
        end = Point(caret.row, len(typed))
        place = view.document.place(view.cell, end) or view.document.inline(view.cell, caret, passed_too=True)
        if place is None:
            return None
        self._keeper.typed(1)
        with pressed(view.buffer, caret) as press:
            expanded = await self.read(view, press, place, mode, keys=1)
        column = alignment.moved_column(caret.column, typed, expanded, place.language)
        return None if expanded == typed else Edit(Point(caret.row, 0), expanded, Point(caret.row, column))

    def cycle(self, view: View, caret: Point | None, exact: bool = False) -> Edit | None:
        """The edit that puts the next choice in place of the guess at the caret, or else of a whole unedited line."""
        if caret and not exact and (found := view.guesses.at(caret)):
            line, guess, span = found
            now = line.line[slice(*span)]
            at = (guess.choices.index(now) + 1) % len(guess.choices) if now in guess.choices else 0
            return self.choose(view, caret, guess.choices[at])
        if (expansion := self.cyclable(view, caret and caret.row, exact)) is None:
            return None
        at = (expansion.lines.index(expansion.line) + 1) % len(expansion.lines)
        view.guesses.expect(
            expansion.row, expansion.line, expansion.lines[at], [], expansion.language, self._ledger.now_ms(), 1
        )
        expansion.propose(expansion.lines[at])
        self._keeper.typed(1)
        choices = tuple(line.strip() for line in expansion.lines)
        return Edit(Point(expansion.row, 0), expansion.lines[at], choices=choices, chosen=at)

    def choose(self, view: View, caret: Point, choice: str) -> Edit | None:
        if not (found := view.guesses.at(caret)) or choice not in found[1].choices:
            return None
        text, column = view.guesses.choose(found[0], found[1], choice, self._ledger.now_ms())
        for expansion in self._ledger.expansions:
            if expansion.buffer is view.buffer and expansion.row == caret.row and expansion.applied is not None:
                expansion.propose(text)
        self._keeper.typed(1)
        choices = tuple(found[1].choices)
        return Edit(Point(caret.row, 0), text, Point(caret.row, column), choices=choices, chosen=choices.index(choice))

    def cyclable(self, view: View, row: int | None, exact: bool = False) -> ExpandedLine | None:
        """The expansion on the caret's row, or the one whose key has just opened that row. With no row, the latest."""
        by_row = {each.row: each for each in self._ledger.expansions if each.buffer is view.buffer}
        if row is None:
            found = self._latest if self._latest in by_row.values() else None
        elif (found := by_row.get(row)) is None and not exact:
            above = by_row.get(row - 1)
            found = above if above is self._latest or not view.buffer.lines[row].strip() else None
        return found if found and found.applied is not None and found.line in found.lines else None

    async def read(self, view: View, press: Press, place: Place, mode: str | None, keys: int = 0) -> str:
        """The best reading of the place's line. The buffer is watched for it. `keys` are those beyond Enter."""
        session, typed = self._session, place.lead + place.line + place.trail
        self._latest = None
        session.learn(view, but_for_row=press.start.row)
        if (model := await session.model(view)) is None or not (
            place.line.strip() and session.workspace.serves(place.language)
        ):
            return typed
        with session.request("expand", view, press.start, place, model, place.sides(), explicit=True) as event:
            arguments = {"language": place.language.name, "before": place.above, "after": place.below}
            arguments["mode"], path = mode or session.mode_of(model), view.document.path
            try:
                ran = await session.run(
                    model,
                    lambda: model.engine.expand(place.line, k=_ALTERNATIVES, path=path, **arguments),
                    lambda: True,
                )
            except StenoError as error:
                self._screen.warn(f"Stenocode left the line as it is: {error}")
                ran = None
            found = [line for line in (ran[0] if ran else []) if not adds_marker(place.line, line.text)]
            found = [*(guesses.cautious(place.line, each, place.language) for each in found[:1]), *found]
            lines = expansions.ring(typed, [place.lead + line.text + place.trail for line in found])
            if ran:
                self._keeper.result(event, found[0] if len(lines) > 1 else None, ran[1])
            row, now_ms = press.start.row, self._ledger.now_ms()
            if found and not view.buffer.skipped:
                guessed = guesses.shifted(guesses.of(place.line, found, place.language), len(place.lead))
                view.guesses.expect(row, typed, lines[0], guessed, place.language, now_ms, keys)
                session.show(view)
            if len(lines) == 1 or view.buffer.skipped:
                self._keeper.drop(event, "empty" if len(lines) == 1 else "stale")
                return typed
            self._latest = ExpandedLine(view.buffer, row, typed, event, place.language, typed, lines, now_ms)
            self._ledger.expanded(self._latest)
            self._latest.propose(lines[0])
            return lines[0]
