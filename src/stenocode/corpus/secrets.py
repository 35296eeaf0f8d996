"""Finding credentials in code and replacing them. Standard library only, and linear in the text.

Python's regular expressions are fast only when they begin with a literal, so each rule starts from a word that is
searched for by itself. All rules work on UTF-8 bytes, where lowering the case moves nothing.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

MARKER = "<REDACTED>"

_Span: TypeAlias = tuple[int, int]
_MARKER = MARKER.encode()

# Names, as lower-case words joined by "_".
_STEMS = (b"pass", b"pw", b"secret", b"token", b"key", b"cred", b"auth", b"salt", b"_pat")
_NAME_BEFORE = re.compile(rb"[\w.-]*")
_NAME_AFTER = re.compile(rb"(?:\w|[.-](?=\w)){0,80}+")
_WORDS = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_NAME = re.compile(
    rb"pass_?(?:word|wd|phrase|code)|(?:\b|_)(?:(?:db|user|admin|root)?(?:pass|pwd?)|creds?|credentials?)$|secret(?!ar)"
    rb"|(?:api|access|private|signing|encryption|master|license|account|app|client|consumer|auth|subscription)_?keys?"
    rb"(?![a-z])|(?:api|access|auth|refresh|bearer|session|bot|private|github|gitlab|slack|id)_?(?:tokens?|pat)(?![a-z])"
)
_TOKEN_NAME = re.compile(rb"(?:token|(?:\b|_)(?:o?auth|authorization|pat))$")
_KEY_NAME = re.compile(rb"key|token|salt|auth(?!or)|cred(?!it)")
_ABOUT_A_SECRET = re.compile(
    rb"_(?:field|label|prompt|name|file|path|dir|url|uri|type|header|param|parameter|message|msg|error|pattern|regex"
    rb"|format|property|prop|attr|attribute|env|var|column|class|policy|hint|help|placeholder|template|method|mode"
    rb"|algorithm|length|encoder|input|prefix|suffix|title|description|endpoint|provider|exception)s?$"
)

_LITERAL = (
    rb"(?:[rRbBuUfF]{1,2})?(?:\"\"\"(?P<a>[\s\S]{0,8192}?)\"\"\"|'''(?P<b>[\s\S]{0,8192}?)'''"
    rb"|\"(?P<c>(?:[^\"\\\n]|\\.){0,8192}+)(?:\"|$)|'(?P<d>(?:[^'\\\n]|\\.){0,8192}+)(?:'|$)|`(?P<e>[^`\n]{0,8192}+)`)"
)
_ANY_LITERAL = re.compile(_LITERAL, re.MULTILINE)
_GAP = rb"[\s\\]{0,200}+"
_VALUE = re.compile(
    rb"(?P<quote>\\?[\"'`])?[\])]{0,2}(?:\[\])?(?:[ \t]{0,80}+:[ \t]?\w[\w.\[\] |]{0,40}?(?==))?[ \t]{0,80}+"
    rb"(?:(?P<call>\(|,)|[=!]==?|<<?-|:=|=>|[=:]|\|\|=?|\?\?=?|or\b)" + _GAP
    + rb"(?:(?:new )?(?:String|SecretStr|Buffer\.from|str|bytes|c)?[(\[]" + _GAP + rb")?" + _LITERAL,
    re.MULTILINE,
)  # fmt: skip
_CONTINUED = re.compile(rb"(?:[ \t]{0,80}+|" + _GAP + rb"\+" + _GAP + rb"|[ \\]{0,3}\r?\n[ \t]{1,80}+)" + _LITERAL)
_FALLBACK = re.compile(
    rb"[ \t]{0,80}+(?:=|<-|:)[ \t]{0,80}+[\w.$]{1,80}+(?:[(\[][\"'][\w.-]{1,80}+[\"'])?[)\]]?"
    rb"[ \t]?(?:,(?<![^\"'],) ?(?:\w{1,9} ?= ?)?|\|\||\?\?|or\b)" + _GAP + _LITERAL
)
_BARE_VALUE = re.compile(rb"(?:\\[\"'])?(?: ?= ?|: ?)(?:\\[\"'])?([^\s\"'`;&\\,(){}<>$%=][^\s\"'`;&\\,()]{2,200}+)")
_RIGHTWARD = re.compile(rb"([\"'])([^\"'\n]{1,200})\1 ?->>? ?$")
_PLACEHOLDER = re.compile(rb"\s*|\$?\{+[\w. ]*\}+|%(?:\(\w+\))?s|\$[A-Z_]+|\*+")

# Calls whose last argument is a password, and headers that carry one.
_LOGIN_STEMS = (b"auth", b"login", b"credential", b"getconnection")
_LOGIN = re.compile(
    rb"(?:(?:auth|authenticate|authentication|authenticationtoken|login|credentials?)(?: ?= ?)?\("
    rb"|getconnection\(" + _GAP + rb"(?:\"[^\"\n]{0,300}+\"|[\w.]{1,80}+),)"
    + _GAP + rb"(?:[\"'][^\"'\n]{0,200}+[\"']|[\w.]{1,80}+)," + _GAP + _LITERAL
)  # fmt: skip
_HEADERS = [re.compile(word + rb" ([\w.~+/=-]{8,}+)") for word in (b"Bearer", b"Basic")]
_URL_PASSWORD = re.compile(rb"://[^\s/:\"'`]{0,100}+:(?!\d+/)([^\s/\"'`]{1,200})@(?=[\w\[{$%])")
_URL_TOKEN = re.compile(rb"://([\w-]{16,200}+)(?::x-oauth-basic)?@")

_RUN_MASK = bytes(1 if re.match(rb"[\w+/=.-]", bytes([byte])) else 0 for byte in range(256))
_CLASSES = bytes(
    ord("a" if chr(byte).islower() else "A" if chr(byte).isupper() else "0" if chr(byte).isdigit() else " ")
    for byte in range(128)
).ljust(256)
_SHORTEST_RUN = b"\1" * 20
_ISSUED = re.compile(
    rb"(?<![A-Za-z0-9])(?:(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"
    rb"|gl(?:pat|ptt|rt|dt)-[\w-]{16,}|xox[a-z]-[\w-]{10,}|xapp-\d[\w-]{10,}|[sr]k_(?:live|test)_\w{12,}|whsec_\w{16,}"
    rb"|sk-(?:proj-|ant-|(?=[A-Za-z0-9]{20}))[\w-]{16,}|AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"
    rb"|(?:npm|hf|gsk|r8|shp(?:at|ss|ca)|dop_v1)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    rb"|(?:SK|key-|dapi)[0-9a-f]{32}|[0-9a-f]{32}-us\d+|(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*|AGE-SECRET-KEY-\w+"
    rb"|(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)\d+/[\w-]+)"
)
_ENCODED = re.compile(rb"[\w+/-]{24,}+={0,2}")

_KEY_BEGINS = re.compile(rb"-----? ?BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY[A-Z ]{0,10}-----?")
_KEY_ENDS = re.compile(rb"-----? ?(?:END[A-Z0-9 ]{0,50}-----?|(BEGIN))")
_KEY_LINE = re.compile(rb"\\[nr]|([A-Za-z0-9+/][A-Za-z0-9+/=]*+)")
_LONGEST_KEY = 16384


def _places(text: bytes, words: tuple[bytes, ...]) -> Iterator[int]:
    for word in words:
        at = text.find(word)
        while at >= 0:
            yield at
            at = text.find(word, at + len(word))


def _content(literal: re.Match[bytes]) -> _Span:
    return literal.span(literal.lastgroup or 0)


def _is_mixed(value: bytes) -> bool:
    """Whether it reads like a made-up string rather than a word or a name."""
    classes = value.translate(_CLASSES)
    return b"0" in classes and (b"a" in classes or b"A" in classes)


def _is_random(value: bytes) -> bool:
    """Names have long runs of lower case. Random letters and digits change kind at every other character."""
    classes = value.translate(_CLASSES)
    changes = sum(map(classes.count, (b"aA", b"a0", b"A0", b"0a", b"0A")))
    return b"a" in classes and b"A" in classes and b"0" in classes and changes >= 0.27 * len(value)


def _is_secret(name: bytes, value: bytes) -> bool:
    if _PLACEHOLDER.fullmatch(value):
        return False
    if _ABOUT_A_SECRET.search(name):
        return False
    if _SECRET_NAME.search(name):
        return True
    if _TOKEN_NAME.search(name):
        # Lexers have tokens too, and those are short, or plain words.
        word = value.split(b" ", 1)[-1]
        return b" " not in word and len(word) >= 8 and (_is_mixed(word) or len(word) >= 16 or b"-" in word[2:])
    return bool(_KEY_NAME.search(name)) and len(value) >= 16 and _is_key(value)


def _is_key(value: bytes) -> bool:
    classes = value.translate(_CLASSES)
    return not re.search(rb"\s", value) and sum(map(classes.count, (b"a0", b"A0", b"0a", b"0A"))) >= 4


def _assigned(data: bytes, lowered: bytes) -> Iterator[_Span]:
    """Values that are given to, or compared with, a name such as `password`."""
    done = 0
    for at in sorted(_places(lowered, _STEMS)):
        if at < done:
            continue
        done = end = _NAME_AFTER.match(data, at).end()  # type: ignore[union-attr]
        value = _VALUE.match(data, end) or _FALLBACK.match(data, end)
        bare = None if value else _BARE_VALUE.match(data, end)
        if not (value or bare or b"->" in data[max(0, at - 40) : at]):
            continue
        start = at - _NAME_BEFORE.match(data[max(0, at - 80) : at][::-1]).end()  # type: ignore[union-attr]
        line = data[max(0, start - 300) : start].rpartition(b"\n")[2]
        words = _WORDS.findall(data[start:end].removesuffix(b".equals"))
        name = b"_".join(words).lower()
        if value:
            first, last = _content(value)
            if _is_given(value, data[start:end], line) and _is_secret(name, data[first:last]):
                yield first, last
                while more := _CONTINUED.match(data, value.end()):
                    if data[more.end() : more.end() + 1] == b":":
                        break
                    yield _content(value := more)
                done = value.end()
        elif bare:
            quoted = line.count(b'"') % 2 or line.count(b"'") % 2
            plain = quoted and bare[0].startswith((b"=", b"\\")) and not bare[0].startswith(b"= ")
            loose = _is_mixed(bare[1]) and (quoted or b"#" in line or b"//" in line or line.lstrip().startswith(b"*"))
            if (plain or loose) and _is_secret(name, bare[1]):
                yield bare.span(1)
        elif (arrow := _RIGHTWARD.search(line)) and _is_secret(name, arrow[2]):
            yield start - len(line) + arrow.start(2), start - len(line) + arrow.end(2)


def _is_given(value: re.Match[bytes], name: bytes, before: bytes) -> bool:
    """Whether the literal is the name's value, and not the next item of a list or the code after a prompt."""
    if value.re is _FALLBACK:
        return True
    quoted = bool(value["quote"])
    if value["call"] == b",":
        return quoted and before[:-1].rstrip().endswith(b"(") and not before[:-1].endswith((b"c(", b" (", b"(("))
    if value["call"]:
        method = name.removesuffix(b".equals").rpartition(b".")[2].lower()
        asks = method.startswith((b"get", b"ask", b"read", b"prompt", b"has", b"is"))
        return not quoted and (name.endswith(b".equals") or not asks and any(stem in method for stem in _STEMS))
    # In `input("Password: ")` the quote after the colon closes a string.
    opening = value.string[_content(value)[0] - 1 : _content(value)[0]]
    return quoted or before.count(opening) % 2 == 0 or before.lstrip().startswith((b"#", b"//", b"*"))


def _presented(data: bytes, lowered: bytes) -> Iterator[_Span]:
    """Passwords in calls, URLs and headers."""
    for at in _places(lowered, _LOGIN_STEMS):
        if login := _LOGIN.match(lowered, at):
            yield _content(login)
    for match in chain(_URL_PASSWORD.finditer(data), _URL_TOKEN.finditer(data)):
        if not _PLACEHOLDER.fullmatch(match[1]):
            yield match.span(1)
    for match in chain.from_iterable(header.finditer(data) for header in _HEADERS):
        if not re.fullmatch(rb"[A-Za-z][a-z-]{0,18}[.=]?", match[1]):
            yield match.span(1)


def _recognizable(data: bytes) -> Iterator[_Span]:
    """Tokens in a known service's format, and any other long random string."""
    mask = data.translate(_RUN_MASK) + b"\0"
    start = mask.find(_SHORTEST_RUN)
    while start >= 0:
        end = mask.find(0, start)
        yield from (match.span() for match in _ISSUED.finditer(data, start, end))
        yield from (match.span() for match in _ENCODED.finditer(data, start, end) if _is_random(match[0]))
        start = mask.find(_SHORTEST_RUN, end)


def _private_keys(data: bytes) -> Iterator[_Span]:
    """The lines of a PEM key, however the code quotes and joins them. Code that only names the header stays."""
    for begin in _KEY_BEGINS.finditer(data):
        end = _KEY_ENDS.search(data, begin.end(), begin.end() + _LONGEST_KEY)
        closed = end is not None and not end[1]
        stop = end.start() if end else begin.end() + _LONGEST_KEY
        runs = [run.span(1) for run in _KEY_LINE.finditer(data, begin.end(), stop) if run[1]]
        # A short line is part of the key if it stands next to either marker, or ends a string or a line.
        lines = [
            (first, last)
            for first, last in runs
            if last - first >= 40
            or (last - first >= 16 and first - begin.end() < 24)
            or (closed and data[last : last + 1] in b"\\\"'\r\n-" and (last - first >= 16 or stop - last < 40))
        ]
        if any(last - first >= 16 for first, last in lines):
            yield from (begin.span(), *lines)
            if end and closed:
                yield end.span()


def redact(text: str) -> str:
    """The text with each credential replaced by MARKER. Quotes and line breaks stay where they were."""
    data = text.encode(errors="surrogatepass")
    lowered = data.lower()
    spans = [*_assigned(data, lowered), *_presented(data, lowered), *_recognizable(data), *_private_keys(data)]
    if not spans:
        return text
    # A password that is named once is often used again under no name.
    if known := {value for first, last in spans if last - first >= 6 and _is_mixed(value := data[first:last])}:
        spans += [m.span(1) for m in re.finditer(rb"[\"']([^\s\"']{6,200}+)(?=[\"'])", data) if m[1] in known]
    pieces, done = [], 0
    for first, last in sorted(spans, key=lambda span: (span[0], -span[1])):
        if first >= done:
            pieces += [data[done:first], re.sub(rb"\S(?:[^\r\n]*\S)?", _MARKER, data[first:last])]
        elif last > done:
            pieces.append(re.sub(rb"[^\r\n]+", b"", data[done:last]))
        done = max(done, last)
    return b"".join([*pieces, data[done:]]).decode(errors="surrogatepass")
