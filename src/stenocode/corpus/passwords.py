"""Secrets that are known by the name they are given, such as `password = "..."`. Standard library only.

Python's regular expressions are fast only when they begin with a literal, so each rule starts from a word that is
searched for by itself. Every repetition is bounded or taken only once, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

Span: TypeAlias = tuple[int, int]

# Each byte's kind: "a", "A", "0" or a space.
KINDS = b"".join(
    b"a" if byte.islower() else b"A" if byte.isupper() else b"0" if byte.isdigit() else b" "
    for byte in (bytes([value]) for value in range(256))
)
PLACEHOLDER = re.compile(
    rb"(?:Bearer |Basic |[Tt]oken )?(?:\$?\{++[\w.'\[\]() ]*+\}++:?|%(?:\(\w++\))?s|\$[A-Z_]++|[*\s])*+"
    rb"|string|undefined|same-origin|include|omit"
)

# Names are compared as lower-case words joined by "_".
_STEMS = (b"pass", b"pw", b"secret", b"token", b"key", b"cred", b"auth", b"salt", b"_pat")
_NAME_BEFORE = re.compile(rb"[\w.-]*")
_NAME_AFTER = re.compile(rb"(?:\w|[.-](?=\w)){0,80}+")
_WORDS = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_NAME = re.compile(
    rb"pass_?(?:word|wd|phrase|code)|(?:\b|_)(?:(?:db|user|admin|root)?(?:pass|pwd?)|creds?|credentials?)$|secret(?!ar)"
    rb"|(?:api|access|private|signing|encryption|master|license|account|app|client|consumer|auth|subscription)_?keys?"
    rb"(?![a-z])|(?:api|access|auth|refresh|bearer|session|bot|private|github|gitlab|slack)_?(?:tokens?|pat)(?![a-z])"
)
_TOKEN_NAME = re.compile(rb"(?:token|(?:\b|_)(?:o?auth|authorization|pat))$")
_KEY_NAME = re.compile(rb"key|token|salt|auth(?!or)|cred(?!it)")
_ABOUT_A_SECRET = re.compile(
    rb"_(?:field|label|prompt|name|file|path|dir|url|uri|type|header|param|parameter|message|msg|error|pattern|regex"
    rb"|format|property|prop|attr|attribute|env|var|column|class|policy|hint|help|placeholder|template|method|mode"
    rb"|algorithm|length|encoder|prefix|suffix|title|description|endpoint|provider|exception|mechanism)s?$"
)

_BLANK, _GAP = rb"[ \t]{0,80}+", rb"[\s\\]{0,200}+"
_LITERAL = (
    rb"(?:[rRbBuUfF]{1,2})?(?:\"\"\"(?P<a>[\s\S]{0,8192}?)\"\"\"|'''(?P<b>[\s\S]{0,8192}?)'''"
    rb"|\"(?P<c>(?:[^\"\\\r\n]|\\.){0,8192}+)(?:\"|(?![^\r\n]))|'(?P<d>(?:[^'\\\r\n]|\\.){0,8192}+)(?:'|(?![^\r\n]))"
    rb"|`(?P<e>[^`\n]{0,8192}+)`)"
)
_PARTS = {b"blank": _BLANK, b"gap": _GAP, b"literal": _LITERAL}
# What follows the name in `name = "x"`, `"name": "x"`, `name: str = "x"`, `put("name", "x")` and `setName("x")`.
_VALUE = re.compile(
    rb"(?P<quote>\\?[\"'`])?(?P<closed>[\])]{0,2})(?:\[\])?(?:%(blank)b:[ \t]?\w[\w.\[\] |]{0,40}?(?==))?%(blank)b"
    rb"(?:(?P<call>[(,])|[=!]==?|<<?-|:=|=>|[=:]|\|\|=?|\?\?=?|or\b)%(gap)b"
    rb"(?:(?:new )?(?:String|SecretStr|Buffer\.from|str|bytes|c)?(?P<list>[(\[])%(gap)b)?%(literal)b" % _PARTS
)
_JOINED = re.compile(rb"(?:%(blank)b|%(gap)b\+%(gap)b)%(literal)b" % _PARTS)
_LISTED = re.compile(rb"%(gap)b[+,]?%(gap)b%(literal)b" % _PARTS)
# `name = getenv("X", "x")` and `name = env.X || "x"`.
_DEFAULT = re.compile(
    rb"%(blank)b(?:=|<-|:)%(blank)b[\w.$]{1,80}+(?:(?<=[eE]nv|get|rty)\([\"'][\w.-]{1,80}+[\"'], ?(?:\w{1,9} ?= ?)?"
    rb"|(?:[(\[][\"'][\w.-]{1,80}+[\"'][)\]])? ?(?:\|\||\?\?|or\b))%(gap)b%(literal)b" % _PARTS
)
# `name=x` inside a connection string, a URL or a comment.
_BARE = re.compile(rb"(?: ?= ?|: ?)([^\s\"'`;&\\,(){}<>$%=][^\s\"'`;&\\,()]{2,200}+)")
# What precedes the name in `"x" -> name` and `"x".equals(name)`.
_REVERSED = re.compile(rb"([\"'])([^\"'\n]{1,200})\1(?: ?->>? ?| ===? |\.equals\()$")

# Calls whose last argument is a password.
_LOGIN_STEMS = (b"auth", b"login", b"credential", b"getconnection")
_LOGIN = re.compile(
    rb"(?:(?:auth|authenticate|authentication|authenticationtoken|login|credentials?)(?: ?= ?)?\("
    rb"|getconnection\(%(gap)b(?:\"[^\"\n]{0,300}+\"|[\w.]{1,80}+),)"
    rb"%(gap)b(?:[\"'][^\"'\n]{0,200}+[\"']|[\w.]{1,80}+),%(gap)b%(literal)b" % _PARTS
)


def _places(text: bytes, words: tuple[bytes, ...]) -> Iterator[int]:
    for word in words:
        at = text.find(word)
        while at >= 0:
            yield at
            at = text.find(word, at + len(word))


def _content(literal: re.Match[bytes]) -> Span:
    data, (first, last) = literal.string, literal.span(literal.lastgroup or 0)
    if data[first - 2 : first - 1] == b"\\":  # A string inside a string, as in JSON, ends with an escaped quote.
        inner = data.find(data[first - 2 : first], first, last)
        return first, inner if inner >= 0 else last
    return first, last


def is_mixed(value: bytes) -> bool:
    """Whether it has both letters and digits, unlike a word or most names."""
    kinds = value.translate(KINDS)
    return b"0" in kinds and (b"a" in kinds or b"A" in kinds)


def _is_secret(name: bytes, value: bytes) -> bool:
    if PLACEHOLDER.fullmatch(value) or _ABOUT_A_SECRET.search(name):
        return False
    if _SECRET_NAME.search(name):
        return True
    if _TOKEN_NAME.search(name):
        # Lexers have tokens too, and those are short, plain words, or constants.
        word = value.split(b" ", 1)[-1]
        if b" " in word or re.fullmatch(rb"[A-Z_]{0,24}|[A-Za-z][a-z]{0,11}", word):
            return False
        return len(word) >= (6 if is_mixed(word) else 8)
    changes = sum(map(value.translate(KINDS).count, (b"a0", b"A0", b"0a", b"0A")))
    return bool(_KEY_NAME.search(name)) and len(value) >= 16 and changes >= 4 and not re.search(rb"\s", value)


def _is_given(value: re.Match[bytes], name: bytes, before: bytes) -> bool:
    """Whether the literal is the name's value, and not the next item of a list, a docstring or a prompt."""
    if value.re is _DEFAULT:
        return True
    quoted = bool(value["quote"])
    if value["call"] == b",":
        return quoted and not value["closed"] and bool(re.search(rb"(?<!\bc)(?<=\w)\(\s*.$", before))
    if value["call"]:
        method = name.removesuffix(b".equals").rpartition(b".")[2].lower()
        asks = method in (b"pass", b"keys", b"token") or re.match(rb"_?(?:get|ask|read|load|prompt|has_|is)", method)
        return not quoted and (name.endswith(b".equals") or not asks and any(stem in method for stem in _STEMS))
    if quoted:
        return True
    if re.match(rb"[)\]]*:\s*\n", value[0]) and (value.lastgroup in ("a", "b") or b"(" in before):
        return False
    # In `input("Password: ")` the quote after the colon closes a string.
    first = _content(value)[0]
    inside = before.count(value.string[first - 1 : first]) % 2 and value.string[first - 2 : first - 1] != b"\\"
    return not inside or before.lstrip().startswith((b"#", b"//", b"*"))


def _is_in_prose(bare: re.Match[bytes], before: bytes) -> bool:
    """In code, `password=x` passes a variable."""
    in_string = before.count(b'"') % 2 or before.count(b"'") % 2
    if in_string and re.match(rb"=\S", bare[0]):
        return True
    in_comment = b"#" in before or b"//" in before or before.lstrip().startswith(b"*")
    return is_mixed(bare[1]) and bool(in_string or in_comment)


def assigned(data: bytes, lowered: bytes) -> Iterator[Span]:
    """Values that are given to, or compared with, a name such as `password`."""
    done = 0
    for at in sorted(_places(lowered, _STEMS)):
        if at < done:
            continue
        done = end = _NAME_AFTER.match(data, at).end()  # type: ignore[union-attr]
        value = _VALUE.match(data, end) or _DEFAULT.match(data, end)
        bare = None if value else _BARE.match(data, end)
        near = data[max(0, at - 40) : at]
        if not (value or bare or b"->" in near or b".equals(" in near or b"== " in near):
            continue
        start = at - _NAME_BEFORE.match(data[max(0, at - 80) : at][::-1]).end()  # type: ignore[union-attr]
        before = data[max(0, start - 300) : start].rpartition(b"\n")[2]
        name = b"_".join(_WORDS.findall(data[start:end].removesuffix(b".equals"))).lower()
        if value:
            first, last = _content(value)
            if _is_given(value, data[start:end], before) and _is_secret(name, data[first:last]):
                following = _LISTED if value.re is _VALUE and value["list"] else _JOINED
                while value:
                    yield (span := _content(value))
                    done = span[1]
                    value = following.match(data, value.end()) if span[1] == value.end(value.lastgroup or 0) else None
        elif bare:
            if _is_in_prose(bare, before) and _is_secret(name, bare[1]):
                yield bare.span(1)
        elif (earlier := _REVERSED.search(before)) and _is_secret(name, earlier[2]):
            yield start - len(before) + earlier.start(2), start - len(before) + earlier.end(2)


def in_logins(lowered: bytes) -> Iterator[Span]:
    for at in _places(lowered, _LOGIN_STEMS):
        if login := _LOGIN.match(lowered, at):
            yield _content(login)
