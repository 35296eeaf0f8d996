"""Finding credentials in code and replacing them. Standard library only, and linear in the text.

The rules work on UTF-8 bytes, where lowering the case moves nothing.
"""

import base64
import re
from collections.abc import Iterator
from itertools import chain

from stenocode.corpus import passwords
from stenocode.corpus.passwords import KINDS, PLACEHOLDER, Span, is_mixed

MARKER = "<REDACTED>"

_BEARER = re.compile(rb"Bearer (?![A-Za-z][a-z]{0,18}+\.?(?![\w.~+/=-]))([\w.~+/=-]{8,}+)")
_BASIC = re.compile(rb"Basic ([A-Za-z0-9+/]{6,}+={0,2})")
_URL_PASSWORD = re.compile(rb"://[^\s/:\"'`]{0,100}+:(?!\d+/)([^\s/\"'`]{1,200})@(?=[\w\[{$%])")
_URL_TOKEN = re.compile(rb"://([\w-]{16,200}+)(?::x-oauth-basic)?@")

_RUN_MASK = bytes(1 if re.match(rb"[\w+/=-]", bytes([byte])) else 0 for byte in range(256))
_SHORTEST_RUN = b"\1" * 20
_ISSUED = re.compile(
    rb"(?<![A-Za-z0-9])(?:(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"
    rb"|gl(?:pat|ptt|rt|dt)-[\w-]{16,}|xox[a-z]-[\w-]{10,}|xapp-\d[\w-]{10,}|[sr]k_(?:live|test)_\w{12,}|whsec_\w{16,}"
    rb"|sk-(?:proj-|ant-|(?=[A-Za-z0-9]{20}))[\w-]{16,}|AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|AGE-SECRET-KEY-\w+"
    rb"|(?:npm|hf|gsk|r8|shp(?:at|ss|ca)|dop_v1)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|(?:SK|key-|dapi)[0-9a-f]{32}"
    rb"|[0-9a-f]{32}-us\d+|(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)\d+/[\w-]+)"
)
# Runs end at a dot, or every dotted name would be one. So tokens with dots are searched for by themselves.
_ISSUED_WITH_DOTS = (
    re.compile(rb"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{3,}+\.[\w-]*"),
    re.compile(rb"SG\.(?<!\wSG\.)[\w-]{20,24}+\.[\w-]{30,}"),
    re.compile(rb"ya29\.[\w.-]{20,}"),
)
_ENCODED = re.compile(rb"(?<!\\)[\w+/-]{24,}+={0,2}")

_KEY_BEGINS = re.compile(rb"-----? ?BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY[A-Z ]{0,10}-----?")
_KEY_ENDS = re.compile(rb"-----? ?(?:END[A-Z0-9 ]{0,50}-----?|(BEGIN))")
_KEY_LINE = re.compile(rb"\\[nr]|(?!\+[\s\"'])([A-Za-z0-9+/][A-Za-z0-9+/=]*+)")
_LONGEST_KEY = 16384


def _is_random(value: bytes) -> bool:
    """Names have long runs of lower case. Random letters and digits change kind at every other character."""
    kinds = value.translate(KINDS)
    changes = sum(map(kinds.count, (b"aA", b"a0", b"A0", b"0a", b"0A")))
    balanced = b"0" in kinds and min(kinds.count(b"a"), kinds.count(b"A")) >= 0.1 * len(value)
    return balanced and changes >= 0.25 * len(value)


def _presented(data: bytes) -> Iterator[Span]:
    """Passwords in URLs and headers."""
    for match in chain(_URL_PASSWORD.finditer(data), _URL_TOKEN.finditer(data), _BEARER.finditer(data)):
        if not PLACEHOLDER.fullmatch(match[1]):
            yield match.span(1)
    for match in _BASIC.finditer(data):
        pair = base64.b64decode(match[1][: len(match[1]) // 4 * 4])
        if b":" in pair and pair.isascii() or is_mixed(match[1]):
            yield match.span(1)


def _recognizable(data: bytes) -> Iterator[Span]:
    """Tokens in a known service's format, and any other long random string."""
    yield from (match.span() for pattern in _ISSUED_WITH_DOTS for match in pattern.finditer(data))
    mask = data.translate(_RUN_MASK) + b"\0"
    start = mask.find(_SHORTEST_RUN)
    while start >= 0:
        end = mask.find(0, start)
        yield from (match.span() for match in _ISSUED.finditer(data, start, end))
        if data[end : end + 1] != b"(":
            yield from (match.span() for match in _ENCODED.finditer(data, start, end) if _is_random(match[0]))
        start = mask.find(_SHORTEST_RUN, end)


def _private_keys(data: bytes) -> Iterator[Span]:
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
    spans = [*passwords.assigned(data, lowered), *passwords.in_logins(lowered)]
    spans += [*_presented(data), *_recognizable(data), *_private_keys(data)]
    if not spans:
        return text
    # A password that is named once is often used again under no name.
    if known := {value for first, last in spans if last - first >= 6 and is_mixed(value := data[first:last])}:
        spans += [m.span(1) for m in re.finditer(rb"[\"']([^\s\"']{6,200}+)(?=[\"'])", data) if m[1] in known]
    pieces, done = [], 0
    for first, last in sorted(spans, key=lambda span: (span[0], -span[1])):
        if first >= done:
            pieces += [data[done:first], re.sub(rb"\S(?:[^\r\n]*\S)?", MARKER.encode(), data[first:last])]
        elif last > done:
            pieces.append(re.sub(rb"[^\r\n]+", b"", data[done:last]))
        done = max(done, last)
    return b"".join([*pieces, data[done:]]).decode(errors="surrogatepass")
