"""What the rankers are told about the candidates for a line's next unit."""

import math
import os

import numpy as np

from stenocode.engine import brackets, channel
from stenocode.engine.arrays import Floats
from stenocode.engine.counts.mixture import CELL_NAMES, FREQUENCIES, Evidence
from stenocode.engine.counts.symbols import END_OF_LINE, VIEWS, is_word
from stenocode.engine.decoders.cuts import QUOTES
from stenocode.engine.ranking.features import Columns
from stenocode.engine.suggestion import units
from stenocode.engine.suggestion.repeats import SCOPES, Seen
from stenocode.engine.suggestion.setting import Setting
from stenocode.engine.suggestion.units import END, SPACES, Spot
from stenocode.languages.tokens import COMMENT, STRING

_TELLING = [at for at, cell in enumerate(CELL_NAMES) if cell.split(":")[1] in ("1", "1+2", "1+2+3+4+5", "word+1")]
_SHARES = tuple(f"share:{CELL_NAMES[at]}" for at in _TELLING)
_REPEATED, _LENGTHS, _LONGEST, _PLACES = (
    tuple(f"{name}:{scope}" for scope in SCOPES) for name in ("repeated", "repeat_length", "longest_repeat", "places")
)
_OF_UNIT = (
    *"length is_word is_number keyword capital is_end is_quote is_opener is_comma has_space".split(),
    *"closes misfits closed_after as_typed as_prefix in_sight recency mentioned on_line echoes_line on_topic".split(),
    *"only_below as_below as_above usual_quote".split(),
)


def of_counts(evidence: Evidence) -> Columns:
    return {
        "uncounted": evidence.new[0],
        _SHARES: np.sqrt(evidence.shares[0, _TELLING].T),
        FREQUENCIES: np.log1p(evidence.counts[0, :: len(VIEWS)].T),
    }


def of_repeats(tokens: list[str], seen: list[Seen], chances: Floats) -> Columns:
    return {
        _REPEATED: np.sqrt(chances),
        _LENGTHS: np.log1p([[each.lengths.get(token, 0) for each in seen] for token in tokens]),
        _LONGEST: np.log1p([max(each.lengths.values(), default=0) for each in seen]),
        _PLACES: np.log1p([each.places for each in seen]),
    }


def _repeating(line: str, other: str) -> float:
    """How much of another line this one has so far, if it is nothing else."""
    return math.log1p(len(line)) if other.startswith(line) else 0


def of_units(found: list[str], tokens: list[str], spot: Spot, setting: Setting) -> Columns:
    cursor, language, line = spot.cursor, spot.cursor.language, spot.stem.rpartition(END)[2]
    closer = brackets.CLOSER_OF.get(brackets.openers(brackets.unmatched(spot.symbols, cursor.opened))[-1:])
    on_line, is_letter = set(units.pattern(language).findall(line)), units.letter(language).match
    echoes, keys = set(map(channel.flat, on_line)), channel.flat(spot.token)

    def describe(unit: str, token: str) -> tuple[float, ...]:
        word, age, mention = is_letter(token), setting.ages.get(token, 0), cursor.mentions.get(token, 0)
        whole, flat = (line + unit).lstrip(SPACES), channel.flat(token)
        return (
            math.log(len(token)),
            bool(word),
            token[0].isdigit(),
            token in language.keywords,
            token[0].isupper(),
            token == END,
            token in QUOTES,
            token in brackets.CLOSER_OF,
            token == ",",
            len(unit) > len(token),
            token == closer,
            token in brackets.OPENER_OF and token != closer,
            token == setting.after_cursor.lstrip()[:1] or token == cursor.closed[:1],
            token == spot.token,
            flat.startswith(keys),
            1 / math.log2(cursor.in_sight[token] + 2) if token in cursor.in_sight else 0,
            bool(age) / math.log2(age + 2),
            bool(mention and not age) / math.log2(mention + 2),
            token in on_line,
            bool(word) and token not in on_line and flat in echoes,
            cursor.on_topic(token) if word else 0,
            token in setting.only_below,
            _repeating(whole, setting.next_line),
            _repeating(whole, setting.previous_line),
            token == setting.quote,
        )

    return {_OF_UNIT: np.array(list(map(describe, found, tokens)), np.float32)}


def of_spot(spot: Spot, setting: Setting) -> Columns:
    cursor, last = spot.cursor, spot.symbols[-1] if spot.symbols else END_OF_LINE
    opened, line = brackets.openers(brackets.unmatched(spot.symbols, cursor.opened)), spot.stem.rpartition(END)[2]
    return {
        "typed_length": min(len(spot.token), 8),
        "loose": spot.is_loose,
        "in_string": spot.inside == STRING,
        "in_comment": spot.inside == COMMENT,
        "starts_line": spot.starts_line,
        "is_member": last in (" .", " $", " ::"),
        "is_argument": last in (" (", " ,"),
        "after_word": is_word(last),
        "after_declarer": last in cursor.language.declarers,
        "own_brackets": len(brackets.openers(brackets.unmatched(spot.symbols))),
        "owed": max(min(len(opened) - len(cursor.closed), 3), -3),
        "column": len(line),
        "parted_from_above": len(bare := line.lstrip()) - len(os.path.commonprefix([bare, setting.previous_line])),
        "next_indent": setting.next_indent,
        "personal": "repository" in setting.knowledge.tables,
        "has_checkout": setting.has_checkout,
    }
