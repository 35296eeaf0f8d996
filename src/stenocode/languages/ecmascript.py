"""The lexer of JavaScript and TypeScript, with or without JSX."""

import re

from stenocode.languages.tokens import (
    C_NUMBER,
    COMMENT,
    INNER_NEWLINE,
    LINE_BREAK,
    NEWLINE,
    OPERATOR,
    SLASH_COMMENT,
    SPACE,
    SPECIAL,
    STRING,
    WORD,
    Span,
    Token,
    quoted,
    scan,
    token_pattern,
)

NAME = r"(?:[^\W\d]|\$)[\w$\u0300-\u036f]*"
_BEFORE_VALUE = frozenset("await case default delete do else in instanceof of return throw typeof void yield".split())
_SHORT_RETURNS = ("r", "re", "ret", "retu", "rt", "rtn", "rtr")  # A typed line must lex like its expansion.
_CONDITION_TOKENS = 100
# The bounds keep a long line full of slashes linear. A division, as in `/ a / b`, has an operand after its second sign.
_REGEX = re.compile(
    r"/(?=([ =])?)(?:[^/\\\[\r\n]|\\[^\r\n]|\[(?:[^\]\\\r\n]|\\[^\r\n]){0,2000}+\]){1,8000}+/"
    r"(?(1)[dgimsuvy]*+(?! *+[\w(]|[=/*])|[a-z]*)"
)
_IN_TEMPLATE = re.compile(r"(?:[^`\\$]++|\\[\s\S]?|\$(?!\{))*+(`|\$\{)?")
_IN_TAG = re.compile(r"""/>|[<>/]|"[^"]*"?|'[^']*'?""")
_TEXT = re.compile(rf"([^\S\r\n]+)|({LINE_BREAK})|([^<>{{}}\r\n]+)")
_TEXT_KINDS = {1: SPACE, 2: INNER_NEWLINE, 3: STRING}
_TYPE_PARAMETERS = re.compile(
    r"<(?:const )?[\w$]++(?: ?[,=]| extends [^=>/]"
    r"|>\((?:[\w$]++\??: [^<\r\n]{0,200}?\) ?(?:=>|:)|(?![^\r\n]{0,200}</)(?:[\r\n]|[^\r\n]{0,200}?(?::|=>))))"
)
_WHOLE_TAG = re.compile(r"<[^\r\n]{0,200}>;?(?![^\r\n])")
_STATEMENT = re.compile(
    r"([ \t]*+)(?:(?:const|let|var|function|export|import|return|async|await|class|type|interface) [\w$<({\[*]"
    r"|(?:if|for|while|switch) ?\(|[\w$.]{1,80}+(?:\(| = )|\)[;,]?(?![^\r\n]))"
)
_NO_EXPRESSION = re.compile(r"([ \t]*+)(?:(?:const|let|var|export|return) [\w$<({\[*]|(?:if|for|while|switch) ?\()")
_EXPORT = re.compile(r"()export [\w{*]")

# The states of the stack.
_TAG, _END_TAG, _CHILDREN, _TYPES, _CODE, _TEMPLATE, _FIELD = "<", "</", ">", "<>", "{", "`", "${"


def _ends_condition(tokens: list[Token]) -> bool:
    """Whether the last closing parenthesis is that of an `if`, `while` or `for` on this line."""
    depth, is_past = 0, False
    for kind, text in reversed(tokens[-_CONDITION_TOKENS:]):
        if kind in (NEWLINE, INNER_NEWLINE):
            break
        if kind not in (SPACE, COMMENT):
            if is_past:
                return text in ("if", "while", "for")
            depth += (text == ")") - (text == "(")
            is_past = depth == 0
    return False


def _expects_value(tokens: list[Token]) -> bool:
    """Whether a `/` or `<` here starts a value. Only this line counts, so lexing can start at any line."""
    if len(tokens) > 1 and tokens[-1][0] == SPACE and tokens[-2][1] in _SHORT_RETURNS:
        previous = [token for token in tokens[-4:-2] if token[0] != SPACE][-1:]
        return all(kind in (NEWLINE, INNER_NEWLINE) or text in (";", ")", "{") for kind, text in previous)
    for at in range(len(tokens) - 1, -1, -1):
        kind, text = tokens[at]
        before = tokens[at - 1] if at else (NEWLINE, "")
        if kind in (NEWLINE, INNER_NEWLINE):
            break
        if kind == WORD:
            return text in _BEFORE_VALUE and before[1] not in (".", "?.")
        if text == "!":  # After a value it is TypeScript's assertion.
            return not (before[1] in (")", "]") or (before[0] == WORD and before[1] not in _BEFORE_VALUE))
        if kind == OPERATOR:
            return _ends_condition(tokens) if text == ")" else text not in ("]", "}", "++", "--", "?.")
        if kind not in (SPACE, COMMENT):
            return False
    return True


def _follows_short_return(tokens: list[Token]) -> bool:
    """With no space, as in `re<div>`, that must be the first word of its line."""
    before = [kind for kind, _ in tokens[-3:-1] if kind != SPACE][-1:]
    return bool(tokens) and tokens[-1][1] in _SHORT_RETURNS and before in ([], [NEWLINE], [INNER_NEWLINE])


def _ending(stack: list[str]) -> re.Pattern[str]:
    """The lines that cannot go on with an open element. Its braces hold an expression, and those in them statements."""
    if stack[-1] != _CODE:
        return _STATEMENT
    return _EXPORT if stack[-2] == _CODE else _NO_EXPRESSION


def _abandon(stack: list[str]) -> None:
    """What began like an element was none, or was left open."""
    while stack and stack[-1] != _FIELD:
        stack.pop()


class Lexer:
    def __init__(self, *, has_markup: bool, has_types: bool) -> None:
        shifts = "" if has_types else "|>>>?"  # With types, `>>` closes generics far more often than it shifts.
        self._pattern = token_pattern(
            comment=SLASH_COMMENT + r"|(?:\A#!|<!--)[^\r\n]*",
            string=quoted('"') + "|" + quoted("'"),
            number=C_NUMBER,
            word=NAME,
            special=r"[`/]" + r"|<(?=[^\W\d]|>)" * has_markup,
            operator=rf"\.\.\.|=>|\?\.(?!\d)|\+\+|--|[=!]==|(?:\*\*|&&|\|\||\?\?|<<{shifts})=?|[-+*%&|^<>=!]=",
        )

    def lex(self, text: str) -> list[Token]:
        tokens: list[Token] = []
        stack: list[str] = []
        position = 0
        while match := scan(self._pattern, text, position, tokens):
            tokens.append(self._special(text, match.start(), tokens, stack))
            position = match.start() + len(tokens[-1][1])
            if stack:
                position = self._element(text, position, tokens, stack)
        return tokens

    def fields(self, string: str) -> list[Span]:
        return self._template(string, 0)[1] if string.startswith("`") else []

    def _element(self, text: str, position: int, tokens: list[Token], stack: list[str]) -> int:
        """Left open, it ends before a statement that is indented no deeper than its own line."""
        depth = None
        first = len(tokens) - 1
        while stack and position < len(text):
            if tokens[-1][0] == INNER_NEWLINE and (line := _ending(stack).match(text, position)):
                depth = _line_indent(tokens, first) if depth is None else depth
                if len(line[1]) <= depth:
                    break
            tokens.append(self._next(text, position, tokens, stack))
            position += len(tokens[-1][1])
        stack.clear()
        return position

    def _template(self, text: str, start: int) -> tuple[int, list[Span]]:
        """The offset after the template, and where its own fields have their code."""
        stack, position = [_TEMPLATE], start + 1
        tokens: list[Token] = []
        edges: list[int] = []
        while stack and position < len(text):
            if stack[-1] == _TEMPLATE:
                match = _IN_TEMPLATE.match(text, position)
                assert match
                position = match.end()
                if match[1] == _FIELD:
                    edges += [position] * (len(stack) == 1)
                    stack.append(_FIELD)
                    tokens.append((OPERATOR, _FIELD))
                elif match[1]:
                    stack.pop()
                    tokens.append((STRING, _TEMPLATE))
            else:
                tokens.append(self._next(text, position, tokens, stack))
                edges += [position] * (len(stack) == 1)
                position += len(tokens[-1][1])
        return position, list(zip(edges[::2], [*edges[1::2], position], strict=False))

    def _special(self, text: str, start: int, tokens: list[Token], stack: list[str]) -> Token:
        sign = text[start]
        if sign == "`":
            if stack[:1] != [_TEMPLATE]:
                return STRING, text[start : self._template(text, start)[0]]
            stack.append(_TEMPLATE)
        elif _expects_value(tokens) or (_follows_short_return(tokens) and _WHOLE_TAG.match(text, start)):
            if regex := _REGEX.match(text, start):
                return STRING, regex[0]
            if sign == "<" and not _TYPE_PARAMETERS.match(text, start):
                stack.append(_TAG)
        return OPERATOR, "/=" if text.startswith("/=", start) else sign

    def _next(self, text: str, start: int, tokens: list[Token], stack: list[str]) -> Token:
        """The next token of an element or of a template's field."""
        state = stack[-1]
        if state == _CHILDREN:
            return _among_children(text, start, stack)
        in_tag = state in (_TAG, _END_TAG)
        if in_tag and not text.startswith(("//", "/*"), start) and (match := _IN_TAG.match(text, start)):
            if match[0] == "<":
                stack.append(_TYPES if tokens[-1][0] == WORD else _TAG)
            elif match[0] in (">", "/>"):
                stack[-1:] = [_CHILDREN] * (match[0] == ">" and state == _TAG)
            return STRING if match[0][0] in "'\"" else OPERATOR, match[0]
        if state == _TYPES and text[start] in "<>":
            stack[-1:] = [_TYPES, _TYPES] * (text[start] == "<")
            return OPERATOR, text[start]
        match = self._pattern.match(text, start)
        assert match and match.lastindex
        if match.lastindex == SPECIAL:
            return self._special(text, start, tokens, stack)
        if match[0] == "{":
            stack.append(_CODE)
        elif match[0] == "}" and state in (_CODE, _FIELD):
            stack.pop()
        elif match[0] in (";", "}") and state == _TYPES or match[0] in (";", "(", ")", "}") and in_tag:
            _abandon(stack)
        return INNER_NEWLINE if match.lastindex == NEWLINE else match.lastindex, match[0]


def _among_children(text: str, start: int, stack: list[str]) -> Token:
    if match := _TEXT.match(text, start):
        return _TEXT_KINDS[match.lastindex or 0], match[0]
    found = _END_TAG if text.startswith(_END_TAG, start) else text[start]
    if found in ">}":  # Never legal in JSX text.
        _abandon(stack)
    elif found == _END_TAG:
        stack[-1] = found
    else:
        stack.append(found)
    return OPERATOR, found


def _line_indent(tokens: list[Token], at: int) -> int:
    while at and tokens[at - 1][0] not in (NEWLINE, INNER_NEWLINE):
        at -= 1
    return len(tokens[at][1]) * (tokens[at][0] == SPACE)
