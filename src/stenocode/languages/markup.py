"""The gaps of a JSX line in which no space may be added: it would be text between children, or break up a tag."""

from collections.abc import Sequence

from stenocode.languages.tokens import A_STRING, NUMBERS

_TAG, _END_TAG, _CHILDREN, _CODE = " <", " </", " >", " {"
_VALUE_ENDS = " )", " ]", " }", A_STRING, *NUMBERS


def _start(line: Sequence[str]) -> list[str]:
    """For a line inside an element, by the look of its first symbols."""
    if line[0] in (" />", " >") or (line[1:2] == [" ="] and line[2:3] in ([A_STRING], [" {"])) or line[1:2] == [" -"]:
        return [_TAG]
    return [_CHILDREN] if line[0] in (_TAG, _END_TAG, " {", A_STRING) else []


def tight(line: Sequence[str], is_inside: bool) -> set[int]:
    """The positions of the symbols that follow such a gap. In `line`, any symbol but a word starts with a space."""
    stack, found = _start(line) if is_inside else [], set()
    for at, symbol in enumerate(line):
        previous, state = line[at - 1] if at else " (", stack[-1] if stack else _CODE
        if state == _CODE:
            is_tight = stack[-2:-1] not in ([], [_CODE]) and (previous == " {" or symbol == " }")
        else:
            starts_attribute = (symbol[0] != " " and previous in (A_STRING, " }")) or (
                symbol == " {" and previous != " ="
            )
            is_tight = state == _CHILDREN or not (starts_attribute or symbol == " />")
        found |= {at} if is_tight else set()
        expects_value = previous == "return" or (previous[0] == " " and previous not in _VALUE_ENDS)
        if symbol == " {" or (symbol == _TAG and (state == _CHILDREN or (expects_value and previous != _TAG))):
            stack.append(symbol)
        elif symbol == _END_TAG:
            stack[-1:] = [_END_TAG]
        elif (symbol, state) == (" >", _TAG):
            stack[-1] = _CHILDREN
        elif (symbol, state) in ((" }", _CODE), (" />", _TAG), (" >", _END_TAG)):
            del stack[-1:]
        if is_inside and not stack and symbol in (" >", " />") and state != _CODE:
            stack.append(_CHILDREN)
    return found
