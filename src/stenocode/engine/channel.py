"""The channel: how likely a person is to type these keys for this word. Each mode allows some of the ways.

The chances here are rough. They steer the search, and the rankers correct them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from stenocode.engine.shortening import SIGILS, parts, shorthand


@dataclass(frozen=True, eq=False)
class Mode:
    name: str
    sure: float  # Where the counts alone give a line this probability, the backbone is not run.
    in_full: float  # How much more often people type a line in full than the typists that the rankers were fitted on.
    shortens_any_word: bool = True  # Or else only keywords and the words of the set, to their first letter.
    is_free: bool = False  # Spaces and last closers may be left out, a key may slip, and fields in strings are code.
    goes_on: bool = False  # What was typed is only the start of the line.


LETTERS = Mode("letters", 0.99, 2, shortens_any_word=False)
SHORTHAND = Mode("shorthand", 0.95, 6)
FREE = Mode("free", 0.88, 10, is_free=True)
UNDER_WAY = Mode("under way", 0.88, 3, is_free=True, goes_on=True)
MODES = {mode.name: mode for mode in (LETTERS, SHORTHAND, FREE)}

KEPT, WHOLE, PREFIX, INITIALS, BY_PARTS, SCATTERED, SLIP = range(7)
WAYS = ("kept", "whole", "prefix", "initials", "by_parts", "scattered", "slip")
Fit = tuple[float, int]  # The log probability of the keys, and the way.

_SHORT_FORMS = """argument:arg arguments:args attribute:attr attributes:attrs average:avg boolean:bool buffer:buf
button:btn callback:cb character:char column:col columns:cols command:cmd config:cfg configuration:cfg,config,conf
connection:conn context:ctx count:cnt current:cur,curr database:db default:dflt,def destination:dst,dest directory:dir
document:doc element:el,elem error:err event:evt,ev exception:ex,exc expression:expr format:fmt function:fn,func
handler:hdlr header:hdr headers:hdrs image:img index:idx length:len list:lst manager:mgr message:msg messages:msgs
number:num object:obj options:opts package:pkg parameter:param parameters:params password:pwd,pw pointer:ptr
position:pos previous:prev properties:props property:prop reference:ref request:req response:resp,res,rsp result:res
return:ret service:svc source:src statement:stmt string:str table:tbl target:tgt temp:tmp template:tpl,tmpl
temporary:tmp text:txt timestamp:ts undefined:undef value:val values:vals variable:var version:ver"""
CUSTOMARY = {word: forms.split(",") for word, forms in (entry.split(":") for entry in _SHORT_FORMS.split())}

_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
NEIGHBOURS = {
    key: "".join(near for row in _ROWS for pair in pairwise(row) if key in pair for near in pair if near != key)
    for key in "".join(_ROWS)
}
VOWELS = "aeiou"
_NO_SEPARATORS = str.maketrans("", "", SIGILS)
_PREFIX_LENGTHS = (0, 0.17, 0.2, 0.3, 0.18, 0.07, 0.03, 0.02)
_SKIPPED_PART, _SKIPPED_REST = 0.05, 0.12
SLIP_CHANCE = math.log(5e-4)
LEAST_SLIPPED = 3  # Letters. With fewer, a slip leaves too little to go by.


def flat(word: str) -> str:
    """Only the letters and digits, in lower case."""
    return word.translate(_NO_SEPARATORS).lower()


def is_within(keys: str, text: str) -> bool:
    letters = iter(text)
    return all(key in letters for key in keys)


@lru_cache(1 << 14)
def _forms(word: str) -> tuple[str, tuple[str, ...], str]:
    found = tuple(part.lower() for part in parts(word))
    return flat(word), found, "".join(part[0] for part in found)


def _prefix_chance(length: int) -> float:
    return _PREFIX_LENGTHS[min(length, len(_PREFIX_LENGTHS) - 1)]


@lru_cache(1 << 15)
def _part_chance(keys: str, part: str) -> float:
    """Of these keys for one part of a name. Both start with the same letter."""
    if keys == part:
        return 0.6 if len(part) <= 3 else 0.25
    if not is_within(keys, part):
        return 0
    chance = 0.2 * (keys in CUSTOMARY.get(part, ()))
    if part.startswith(keys):
        return chance + (0.3 if len(keys) == 1 else 0.4 * _prefix_chance(len(keys)))
    consonants = part[0] + "".join(letter for letter in part[1:] if letter not in VOWELS)
    if consonants.startswith(keys):
        return chance + 0.06
    keeps_last = keys[-1] == part[-1] and (part.startswith(keys[:-1]) or consonants.startswith(keys[:-1]))
    return chance + (0.02 if keeps_last else 0.008 if is_within(keys, consonants) else 0.002)


def _by_parts(keys: str, found: tuple[str, ...]) -> float:
    """Each part is shortened on its own, or left out."""
    reached, total, size = {0: 1.0}, 0.0, len(keys)
    for left, part in zip(range(len(found) - 1, -1, -1), found, strict=True):
        onward = {at: chance * _SKIPPED_PART for at, chance in reached.items() if at}
        for at, chance in reached.items():
            end = at + 1
            while keys[at] == part[0] and end <= size and (step := _part_chance(keys[at:end], part)):
                onward[end] = onward.get(end, 0) + chance * step
                end += 1
        total += onward.pop(size, 0) * (_SKIPPED_REST if left else 1)
        reached = onward
    return total


def kept(word: str) -> Fit:
    return math.log(0.9 if len(word) <= 3 else 0.4), KEPT


@lru_cache(1 << 14)
def fit(typed: str, keys: str, word: str, mode: Mode) -> Fit:
    """For a word that has the typed letters in order. `keys` are those letters, flat."""
    letters, found, initials = _forms(word)
    if keys == letters:
        chance, way = 0.6 if len(keys) <= 3 else 0.25, WHOLE
    else:
        chance = _by_parts(keys, found) * (0.5 if len(found) > 1 else 1)
        way = BY_PARTS if chance > 0.002 else SCATTERED
        chance += 0.0007 / math.comb(len(letters) - 1, len(keys) - 1)
        if keys == initials:
            chance, way = chance + 0.2, INITIALS
        elif letters.startswith(keys):
            chance, way = chance + 0.15 * _prefix_chance(len(keys)), PREFIX
    if not mode.is_free and typed == shorthand(word):
        chance += 0.3
    if word[0] != typed[0]:  # A capital or a sigil was left out, or one was typed for none.
        chance *= 0.1 if not typed.islower() and word[0] not in SIGILS else 0.5
    return math.log(chance), way


@lru_cache(1 << 12)
def begun(typed: str, word: str) -> float:
    """The log probability that the keys for a word start so. It has the typed letters in order."""
    keys, (letters, _, initials) = flat(typed), _forms(word)
    if not keys:
        return 0
    chance = 0.65 ** min(len(keys) - 1, 3) * letters.startswith(keys) + 0.25 * initials.startswith(keys)
    return math.log(
        min(chance * (1 if word[0] == typed[0] else 0.6) + 2 * math.exp(fit(typed, keys, word, FREE)[0]), 1)
    )


def slips(keys: str) -> Iterator[str]:
    """What may have been meant, had one key not come too early, too often, or in place of its neighbour."""
    for at, key in enumerate(keys):
        head, tail = keys[:at], keys[at + 1 :]
        if tail and tail[0] != key:
            yield head + tail[0] + key + tail[1:]
        if at:
            yield from (head + near + tail for near in NEIGHBOURS.get(key, ""))
            if any(key == other or key in NEIGHBOURS.get(other, "") for other in head[-1] + tail[:1]):
                yield head + tail
