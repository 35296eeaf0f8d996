"""What a completion list holds and replaces. Many editors take its first item on Enter, so that must be harmless."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stenocode.gates.gatekeeper import Scored
from stenocode.languages import fields
from stenocode.languages.tokens import NUMBER, STRING
from stenocode.server.documents import Place
from stenocode.server.highlights import word_before

if TYPE_CHECKING:
    from stenocode.engine.engine import Engine

_MOST = 10
_MOST_BESIDE, _LEAST_CHANCE_BESIDE = 2, 0.25


@dataclass(frozen=True)
class WordList:
    word: str  # Up to the caret.
    tail: str  # The rest of that word, after the caret.
    tokens: list[Scored]  # Longer words, best first.
    is_finished: bool  # Whether `word` can stand as it is, and so comes before them.

    def covers_tail(self, token: str) -> bool:
        """Whether the token spells the tail too, which would otherwise be there twice."""
        return token.startswith(self.word + self.tail) or bool(
            self.word and token[len(self.word) :].endswith(self.tail)
        )


def can_open(place: Place) -> bool:
    """Not in a string, comment or number, nor where a word would be glued to one of them or to `...`."""
    tokens = fields.entered(place.language.lex(place.head), place.language)
    return not (place.around.inside or place.head.endswith("..") or (tokens and tokens[-1][0] in (NUMBER, STRING)))


def likeliest(tokens: list[Scored]) -> list[Scored]:
    """For the head of another server's list, which knows the types and brings the imports."""
    return [token for token in tokens[:_MOST_BESIDE] if token.probability >= _LEAST_CHANCE_BESIDE]


def find(engine: "Engine", place: Place, before: str, after: str, path: Path | None) -> WordList:
    from stenocode.engine.decoders.completion import is_finished

    language = place.language
    word = word_before(place.line, place.column, language)
    whole = language.word.match(place.line, place.column - len(word))
    tail = whole[0][len(word) :] if whole else ""
    found = engine.complete(before, language=language.name, after=after, k=4 * _MOST, path=path)
    # Not those that match as shorthand, which an editor would put in place of a short new name.
    tokens = list[Scored](token for token in found if token.text.startswith(word) and token.text != word)[:_MOST]
    if not word or tail:
        return WordList(word, tail, tokens, is_finished=False)
    cursor, rivals = engine.cursor(before, language.name, after, path).in_field(), [token.text for token in tokens[:1]]
    return WordList(
        word, tail, tokens, is_finished(cursor, engine.knowledge(language.name), engine.model.rankers.mixer, rivals)
    )
