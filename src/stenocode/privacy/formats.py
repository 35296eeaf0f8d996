"""Secrets that are known by their form alone. The rules read ASCII bytes, one for each character of the text."""

import base64
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain

from stenocode.privacy import names, values
from stenocode.privacy.values import Span

_BEARER = re.compile(rb"Bearer (?![A-Za-z][a-z]{0,18}+\.?(?![\w.~+/=-]))([\w.~+/=-]{8,}+)")
_BASIC = re.compile(rb"Basic ([A-Za-z0-9+/]{6,}+={0,2})")
_URL_PASSWORD = re.compile(rb"://[^\s/:\"'`]{0,100}+:(?!\d+/)([^\s/\"'`]{1,200})@(?=[\w\[{$%\"'])")
_URL_TOKEN = re.compile(rb"://([\w-]{16,200}+|(?=[A-Za-z_-]*+\d)[\w-]{10,15}+)(?::x-oauth-basic)?@")
_ORACLE = re.compile(rb":(?:thin|oci):\w{1,40}+/([^\s\"'`@]{1,200}+)@")
_MYSQL = re.compile(rb"[\"'`][\w.-]{1,40}+:([^\s\"'`]{1,200})@(?:tcp|unix)\(")
# `"Basic " + btoa("bo:x")`
_BASIC_PAIR = re.compile(
    rb"Basic (?:\$?\{|[\"'])(?=[^\"';]{0,100}?(?:btoa|Buffer|[eE]ncode))[^\"';]{1,200}+"
    rb"[\"'][\w.@-]{1,60}+:([^\s\"'${}<]{1,100}+)[\"']"
)

_RUN_MASK = bytes(1 if re.match(rb"[\w+/=-]", bytes([byte])) else 0 for byte in range(256))
_SHORTEST_RUN = b"\1" * 20
# Each byte's kind: "a", "A", "0" or a space.
_KINDS = b"".join(
    b"a" if byte.islower() else b"A" if byte.isupper() else b"0" if byte.isdigit() else b" "
    for byte in (bytes([value]) for value in range(256))
)
_ISSUED = re.compile(
    rb"(?<![A-Za-z0-9])(?:(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"
    rb"|gl(?:pat|ptt|rt|dt)-[\w-]{16,}|xox[a-z]-[\w-]{10,}|xapp-\d[\w-]{10,}|[sr]k_(?:live|test)_\w{12,}|whsec_\w{16,}"
    rb"|sk-(?:proj-|ant-|or-|(?=[A-Za-z0-9]{20}))[\w-]{16,}|AIza[\w-]{30,}|GOCSPX-[\w-]{20,}|AGE-SECRET-KEY-\w+"
    rb"|(?:npm|hf|gsk|r8|shp(?:at|ss|ca)|do[opr]_v1|lin_api|sbp|ntn|glsa|sntry[su]|pul|rubygems)_[A-Za-z0-9]{30,}"
    rb"|pypi-Ag[\w-]{30,}|(?:SK|key-|dapi)[0-9a-f]{32}|(?:sq0(?:atp|csp)|xkeysib|PMAK|NRAK|pplx)-[\w-]{20,}"
    rb"|dckr_pat_[\w-]{20,}|[0-9a-f]{32}-us\d+|(?<=hooks\.slack\.com/services/)[\w/]+|(?<=/api/webhooks/)\d+/[\w-]+"
    rb"|(?<=\d{6}:)AA[\w-]{30,})"
)
_ISSUED_SIGN = re.compile(rb"[_\d-]|AKIA|ASIA|AIza|/services/")  # Far quicker to rule out than the formats are.
# Runs end at a dot, or every dotted name would be one. So tokens with dots are searched for by themselves.
_ISSUED_WITH_DOTS = (
    re.compile(rb"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{3,}+\.[\w-]*"),
    re.compile(rb"SG\.(?<!\wSG\.)[\w-]{20,24}+\.[\w-]{30,}"),
    re.compile(rb"ya29\.[\w.-]{20,}"),
)
_ENCODED = re.compile(rb"(?<!\\)[\w+/-]{24,}+={0,2}")
_PUBLIC = re.compile(
    rb"-----BEGIN (?:CERTIFICATE|(?:RSA )?PUBLIC KEY)-----[\w\s+/=\"'\\]*+"
    rb"|data:(?:image|audio|font)/[\w+.-]++;base64,[\w+/=]*+"
    rb"|ssh-(?:rsa|dss|ed25519) AAAA[\w+/=]*+"
)
_SYLLABLES = re.compile(rb"[A-Za-z][a-z]{2,}")
_HEX = re.compile(rb"(?<![A-Za-z0-9/#@])(?:0x)?(?:[0-9a-f]{32,}+|[0-9A-F]{32,}+)(?![A-Za-z0-9])")
_DIGEST = re.compile(
    rb"(?i)(?:sha(?!r)|md5|hash|digest|checksum|commit|rev|etag|[gu]uid|fingerprint|(?:\b|_)id\b)[^;,]*$"
)

_KEY_BEGINS = re.compile(rb"-----? ?BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY[A-Z ]{0,10}-----?")
_KEY_ENDS = re.compile(rb"-----? ?(?:END[A-Z0-9 ]{0,50}-----?|(BEGIN))")
_KEY_LINE = re.compile(rb"\\[nr]|(?!\+[\s\"'])([A-Za-z0-9+/][A-Za-z0-9+/=]*+)")
_LONGEST_KEY = 16384


def _is_random(value: bytes) -> bool:
    """Names have long runs of lower case. Random letters and digits change kind at every other character."""
    kinds = value.translate(_KINDS)
    if b"0" not in kinds or min(kinds.count(b"a"), kinds.count(b"A")) < 0.1 * len(value):
        return False
    changes = sum(map(kinds.count, (b"aA", b"a0", b"A0", b"0a", b"0A")))
    return changes >= 0.25 * len(value) and sum(map(len, _SYLLABLES.findall(value))) < 0.75 * len(value)


def is_wordy(value: str) -> bool:
    """Whether it is a name made of words, as no issued token or line of a key is."""
    if not (value.isascii() and value.isidentifier()):
        return False
    return sum(map(len, _SYLLABLES.findall(value.encode()))) >= 0.75 * len(value.replace("_", ""))


def _is_hex_key(match: re.Match[bytes]) -> bool:
    """Digests look the same as keys, and are known by what they are called."""
    before = match.string[max(0, match.start() - 60) : match.start()]
    return len(set(match[0])) >= 10 and not match[0].isdigit() and not _DIGEST.search(before)


def _presented(data: bytes) -> Iterator[Span]:
    """Passwords in URLs and headers."""
    forms = [
        _URL_PASSWORD,
        _URL_TOKEN,
        _ORACLE,
        _BEARER,
        _BASIC_PAIR,
        *[_MYSQL] * (b"@tcp(" in data or b"@unix(" in data),
    ]
    for match in chain.from_iterable(form.finditer(data) for form in forms):
        if values.is_secret(match[1].decode(), names.CERTAIN):
            yield match.span(1)
    for match in _BASIC.finditer(data):
        pair = base64.b64decode(match[1][: len(match[1]) // 4 * 4])
        if b":" in pair and pair.isascii() or values.is_secret(match[1].decode(), names.POSSIBLE):
            yield match.span(1)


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


def find(data: bytes) -> tuple[list[Span], list[Span]]:
    """What is a secret wherever it stands, and the long random runs, which in code would be names or numbers."""
    certain = [*_presented(data), *_private_keys(data)]
    certain += [match.span() for pattern in _ISSUED_WITH_DOTS for match in pattern.finditer(data)]
    random: list[Span] = []
    mask = data.translate(_RUN_MASK) + b"\0"
    start = mask.find(_SHORTEST_RUN)
    while start >= 0:
        end = mask.find(0, start)
        if _ISSUED_SIGN.search(data, start, end):
            certain += [match.span() for match in _ISSUED.finditer(data, start, end)]
            if end - start >= 24 and b"0" in data[start:end].translate(_KINDS) and data[end : end + 1] != b"(":
                random += [match.span() for match in _ENCODED.finditer(data, start, end) if _is_random(match[0])]
                random += [match.span() for match in _HEX.finditer(data, start, end) if _is_hex_key(match)]
        start = mask.find(_SHORTEST_RUN, end)
    if random:
        public = [0, *(at for match in _PUBLIC.finditer(data) for at in match.span())]
        random = [span for span in random if bisect_right(public, span[1] - 1) % 2]
    return certain, random
