"""The level of each item of a list and each argument of a call, from its place and its neighbours."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from stenocode.languages.tokens import STRING
from stenocode.privacy import calls, labels, names
from stenocode.privacy.calls import Call
from stenocode.privacy.names import CERTAIN, LIKELY, NONE, POSSIBLE
from stenocode.privacy.syntax import Term, is_keyword

Item: TypeAlias = Sequence[Term]

_USER = re.compile(
    r"(?i)root|admin|sa|postgres|administrator|\w+admin|(?:svc|service|deploy|etl)\w*|[\w.+-]+@[\w.-]+\.[a-z]+"
)
_ADDRESS = re.compile(r"(?i)(?:host|url|uri|server)$|://|^jdbc:|\.(?:internal|local|com|org|net|io)$")
_OPTION = re.compile(r"--[\w-]+")
_MAY_BE_USER = re.compile(r"[A-Za-z][\w.@=,\\-]{1,60}")


class Given(NamedTuple):
    item: Item
    level: int
    passes: bool = False  # Whether the level holds even though the item has a name of its own.


def _string(item: Item) -> str:
    return item[0].text if len(item) == 1 and item[0].kind == STRING else ""


def _is_address(item: Item) -> bool:
    return len(item) == 1 and bool(_ADDRESS.search(item[0].text[:80]))


def _named_by_entry(items: Sequence[Item]) -> int:
    """In `{name: "password", value: "x"}` one entry names another."""
    return max((labels.of_token(item[2]) for item in items if is_keyword(item) and _string(item[2:])), default=NONE)


def _after(before: Item) -> int:
    """The level of what follows a user's name, or the first half of a setting."""
    return max(POSSIBLE if _USER.fullmatch(_string(before)) else NONE, labels.of_continuation(before[-1]))


def of_list(items: Sequence[Item], level: int, bracket: str) -> Iterator[Given]:
    """The items of a list, a tuple or a mapping that has this level."""
    is_pair, named = len(items) == 2 and bracket in ("(", "["), _named_by_entry(items)
    for index, item in enumerate(items):
        if is_keyword(item):
            is_table = level == CERTAIN and item[0].kind == STRING and len(item) == 3  # `passwords = {"bo": "x"}`
            yield Given(item, max(level, named), is_table)
        elif is_pair and level == LIKELY:  # `auth=("bo", "x")`
            yield Given(item, CERTAIN if index else POSSIBLE)
        elif index and (before := _string(items[index - 1])):
            label = labels.of_token(items[index - 1][0])
            # `["--password", "x"]` and `("password", "x")` give one. `["password", "email"]` is a list of names.
            is_name = names.describes(item[-1].text) or labels.of_token(item[-1])
            gives = before.startswith("--") or is_pair and not is_name
            yield Given(item, max(level, label if gives else min(label, POSSIBLE), _after(items[index - 1])))
        else:
            yield Given(item, level)


def _by_place(call: Call, placed: Sequence[Item], place: int) -> int:
    is_last = 0 < place == len(placed) - 1
    if calls.LAST in call.places and len(placed) > 1:
        return call.secret if is_last else LIKELY if place in call.places else NONE
    if calls.AFTER_USER in call.places and place > 1 and is_last and _MAY_BE_USER.fullmatch(_string(placed[place - 1])):
        return call.secret
    return call.secret if place in call.places else NONE


def of_call(call: Call, arguments: Sequence[Item], level: int) -> Iterator[Given]:
    """The arguments of a call whose result has this level."""
    placed = [argument for argument in arguments if not is_keyword(argument)]
    named = [labels.of_expression(argument) for argument in placed]
    beside = POSSIBLE if max(named, default=NONE) >= LIKELY else NONE
    common = max(call.level, min(level, POSSIBLE), beside, labels.of_template(placed[0][0]) if placed else NONE)
    has_address = any(map(_is_address, placed[:-2]))
    if call.compares:
        common = max(common, level, *(own for own, it in zip(named, placed, strict=True) if it[-1].kind != STRING))
    elif call.fills or call.wraps and not call.asks:
        common = max(common, level)
    for place, argument in enumerate(placed):
        own = max(common, _by_place(call, placed, place), _after(placed[place - 1]) if place else NONE)
        if has_address and place > 1 and _MAY_BE_USER.fullmatch(_string(placed[place - 1])):
            own = max(own, POSSIBLE)
        if place > 1 and _OPTION.fullmatch(_string(placed[place - 1])) and _string(placed[0])[:1] != "-":
            own = max(own, named[place - 1])  # The words of a command. A parser's options start with their own names.
        if place and call.stores:  # `put("password", "x")`, but less surely `get("password", "old_password")`
            own = max(own, named[place - 1] - bool(named[place]))
        if call.defaults and 0 < place == len(placed) - 1 and not named[place]:
            own = max(own, level)
        is_function = argument[-1].mark == "{" and len(argument) > 1 and argument[-2].mark in ("(", "=>", "->")
        yield Given(argument, NONE if is_function else own)
    option = max((own for own, it in zip(named, placed, strict=True) if _string(it)), default=NONE)  # "--password"
    common = max(level, common, option, _named_by_entry(arguments))
    for argument in filter(is_keyword, arguments):
        if call.secret and argument[0].text == "key":
            yield Given(argument, call.secret, True)
        else:
            yield Given(argument, common, call.chooses)
