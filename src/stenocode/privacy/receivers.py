"""Literals that are secret because of what they are assigned to, compared with or passed to.

The level of a receiver is handed down through the expression that it receives, until it meets the literals.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from stenocode.languages import Language
from stenocode.languages.tokens import NUMBER, STRING, WORD
from stenocode.privacy import arguments, calls, labels, names, values
from stenocode.privacy.names import CERTAIN, LIKELY, NONE, POSSIBLE
from stenocode.privacy.syntax import DOTS, GROUP, Term, colon, is_keyword, items, parse, split
from stenocode.privacy.values import Span

_ASSIGNS = frozenset(("=", "<-", "<<-", ":=", "+=", "||=", "??=", "%<-%"))
_COMPARES = frozenset(("==", "!=", "===", "!==", "in", "%in%"))
_FALLS_BACK = frozenset(("||", "??", "or", "%||%"))
_CHOOSES = _FALLS_BACK | {"&&", "and", "?", ":", "if", "else", "=>", "->", "for", "~", "return", "yield", "%>%", "|>"}
_PAIR_IN_FIELD = re.compile(r"""\(b?["'][\w.@-]{1,60}+:([^\s"'${}<]{1,100}+)["']\)""")  # `Basic ${btoa("bo:x")}`
_TAG_DEFAULT = re.compile(r'(?i)default(?::"|[=:])([^",]++)')  # In the tag of a field in Go.
_TAG_VARIABLE = re.compile(r'\benv\w*+:"(\w++)')
_SHORTEST_KEY_BYTES = 16


def _unbracketed(side: Sequence[Term]) -> list[list[Term]]:
    """The items of `a, b`, of `const [a, b]` and of `c(a, b)`."""
    is_wrapped = 0 < len(side) < 3 and side[-1].kind == GROUP and side[0].kind in (GROUP, WORD)
    return items(side[-1].inside if is_wrapped else side)


def _gives_key(signature: Sequence[Term]) -> bool:
    """Whether it is `(t *jwt.Token) (any, error)`, the function that gives Go's parser of web tokens its key."""
    marks = [node.mark for group in signature for node in group.inside[:8] if node.kind == WORD]
    return marks[-4:] in (["jwt", "Token", "any", "error"], ["jwt", "Token", "interface", "error"])


class Reader:
    """Collects the secret strings and numbers of the statements that it reads."""

    def __init__(self, language: Language, defined: Mapping[str, int]) -> None:
        """`defined` has the file's own functions, with the place of their password."""
        self.spans: list[Span] = []
        self.numbers: list[Span] = []
        self.carriers: set[str] = set()  # Plain names whose value is used as a password.
        self._language, self._defined = language, defined
        self._returned = NONE  # The level of the function that was last defined.

    def read(self, text: str, start: int) -> None:
        self._returned = NONE
        self._block(parse(text, start, self._language), NONE)

    def _block(self, nodes: Sequence[Term], level: int, bracket: str = "") -> None:
        for _, statement in split(nodes, (";",)):
            if not statement or self._unpacks(statement, bracket):
                continue
            listed = items(statement)
            if level and len(listed) >= _SHORTEST_KEY_BYTES and all(item[-1].kind == NUMBER for item in listed):
                self.numbers += [item[-1].span for item in listed]
                continue
            for given in arguments.of_list(listed, level, bracket):
                self._item(*given)

    def _unpacks(self, statement: Sequence[Term], bracket: str) -> bool:
        """Reads `user, password = "bo", "x"`, if this is such a statement."""
        sides = split(statement, _ASSIGNS)
        if len(sides) != 2:
            return False
        targets, given = (_unbracketed(side) for _, side in sides)
        if len(targets) == 1 < len(items(sides[1][1])) and self._language.has_bare_tuples and not bracket:
            self._expression(sides[0][1], NONE)
            self._block(sides[1][1], labels.of_expression(targets[0]), "(")  # A tuple without brackets.
            return True
        if len(targets) < 2 or len(targets) != len(given) or any(map(is_keyword, targets)):
            return False
        for target, value in zip(targets, given, strict=True):
            self._expression(target, NONE)
            self._expression(value, labels.of_expression(target))
        return True

    def _item(self, item: Sequence[Term], level: int, passes: bool) -> None:
        """An expression or an assignment, with the level of the list or the call that holds it."""
        *targets, value = (run for _, run in split(item, _ASSIGNS))
        if arrows := self._language.rightward_assignments:
            value, *later = (run for _, run in split(value, arrows))
            targets += later
        if not targets and (at := colon(item)):
            targets, value = [value[:at]], value[at + 1 :]
        if targets:
            outer, level = level, NONE
            for target in filter(None, targets):
                name = target[: colon(target) or None]  # Without its type.
                is_typed = len(name) > 2 and name[0].mark in ("var", "const")  # `var name *Type`
                level = max(level, labels.of_expression(name), labels.of_token(name[1]) if is_typed else NONE)
                # Little of a mapping's level reaches a value that has a name of its own.
                if outer and labels.ITS_VALUE.fullmatch(name[-1].text):
                    level = max(level, outer)
                elif outer and not names.describes(name[-1].text):
                    level = max(level, outer if passes else POSSIBLE)
                if len(target) > 1 or target[0].kind == GROUP:
                    self._expression(target, NONE)
        if len(value) == 1 and value[0].kind == NUMBER and value[0].text.isdigit() and targets and level >= LIKELY:
            self.numbers += [value[0].span] * (len(value[0].text.rstrip("0")) >= (4 if level == CERTAIN else 6))
        elif len(value) == 1 and value[0].kind == WORD and level == CERTAIN:
            self.carriers.add(value[0].text)
        self._expression(value, level)

    def _expression(self, nodes: Sequence[Term], level: int) -> None:
        """Conditions have no level. Branches and fallbacks have that of the whole, or of what they stand in for."""
        operands = [*split(nodes, _CHOOSES), ("", [])]
        earlier = NONE
        for (before, operand), (after, _) in pairwise(operands):
            if len(sides := split(operand, _COMPARES)) == 2:
                (_, left), (operator, right) = sides
                self._chain(left, min(labels.of_expression(right), POSSIBLE if "in" in operator else CERTAIN))
                self._chain(right, labels.of_expression(left))
            elif before == "if" and len(operand) > 1 and operand[0].mark == "(":  # R's `if (a) "x" else "y"`
                self._block(operand[0].inside, NONE)
                self._chain(operand[1:], level)
            elif before in ("if", "for") or after in ("?", "&&", "and", "=>", "->", "~"):
                self._chain(operand, NONE)
            else:
                given = self._returned if before in ("return", "yield") else earlier if before in _FALLS_BACK else NONE
                self._chain(operand, max(level, given))
            if after in _FALLS_BACK or after == "?":
                earlier = max(earlier, labels.of_expression(operand))
            elif before == "?" and labels.of_expression(operand) == earlier:  # `password ? password : "x"`
                level = max(level, earlier)

    def _chain(self, nodes: Sequence[Term], level: int) -> None:
        """Names, calls and literals, joined by dots or arithmetic."""
        for index, node in enumerate(nodes):
            if node.kind not in (GROUP, STRING):
                continue
            own, method = level, nodes[index + 1 : index + 4]
            if len(method) == 3 and method[0].mark == ".":
                if calls.known("", method[1].mark).compares and (node.kind == STRING or not index):
                    own = max(own, labels.of_expression(method[2:]))
                elif method[1].mark == "toCharArray":  # Java's way to pass a password.
                    own = max(own, POSSIBLE)
            if node.kind == GROUP:
                self._group(nodes, index, own)
                continue
            if index > 1 and nodes[index - 1].mark == "+":
                own = max(own, labels.of_continuation(nodes[index - 2]))
            self._string(node, own)
            if index and nodes[index - 1].kind == WORD:
                self._tag(node, labels.of_token(nodes[0]))
            if method and method[0].mark in ("%", "."):
                level = max(level, labels.of_template(node))

    def _string(self, node: Term, level: int) -> None:
        if level and values.is_secret(node.text, level):
            self.spans.append(node.span)
        elif level >= LIKELY and (pair := _PAIR_IN_FIELD.search(node.text)):
            self.spans.append((node.start + pair.start(1), node.start + pair.end(1)))

    def _tag(self, node: Term, level: int) -> None:
        if default := _TAG_DEFAULT.search(node.text):
            level = max([level, *map(names.level, _TAG_VARIABLE.findall(node.text))])
            if values.is_secret(default[1], level):
                self.spans.append((node.start + default.start(1), node.start + default.end(1)))

    def _group(self, nodes: Sequence[Term], index: int, level: int) -> None:
        node, previous = nodes[index], nodes[index - 1]
        if not index or previous.kind not in (WORD, GROUP, STRING):
            self._block(node.inside, level, node.mark)
        elif previous.mark in self._language.declarers and any(each.mark == ";" for each in node.inside):  # `const (`
            self._block(node.inside, NONE)
        elif node.mark == "(" and previous.kind == WORD:
            self._call(nodes, index, level)
        elif node.mark == "(":  # `require("stripe")("x")`
            self._block(node.inside, calls.known("", previous.inside[0].text[:40]).level if previous.inside else NONE)
        elif node.mark == "[" or previous.mark == "(" and nodes[0].mark != "function":  # An index, or a block.
            if nodes[index - 2].mark == "switch":
                for _, case in split(node.inside, ("case",))[1:]:
                    if case and case[0].kind == STRING:
                        self._string(case[0], labels.of_expression([previous]))
                self._block(node.inside, level)
            else:
                self._block(node.inside, NONE)
        else:
            self._block(node.inside, level, node.mark)

    def _call(self, nodes: Sequence[Term], index: int, level: int) -> None:
        function, inside = nodes[index - 1].text, nodes[index].inside
        before = nodes[index - 2].mark if index > 1 else ""
        starter = nodes[index - 3].mark if before == "(" and index > 2 else before  # A method may have a receiver.
        has_body = any(node.mark in ("{", "throws") for node in nodes[index + 1 : index + 2])
        if _gives_key(nodes[index : index + 2]):
            self._returned = CERTAIN
            return
        if starter == self._language.function_word or has_body:
            if function not in ("if", "while", "for", "switch", "catch"):
                own = level if function == "function" else names.level(function)
                self._returned = CERTAIN if own == CERTAIN else NONE
            self._block(inside, NONE)
            return
        owner = nodes[index - 3] if before in DOTS and index > 2 else None
        if owner and owner.kind == GROUP:  # `require("jwt").sign` and `auth().basic`
            owner = owner.inside[0] if owner.inside and owner.inside[0].kind == STRING else nodes[max(0, index - 4)]
        call = calls.known(owner.text[-40:] if owner else "", function)
        if function in self._defined:
            call = call._replace(places=(self._defined[function],), secret=CERTAIN)
        if owner and (call.compares or call.fills):
            level = max(level, labels.of_expression(nodes[max(0, index - 10) : index - 2]))
        for given in arguments.of_call(call, items(inside), level):
            self._item(*given)
