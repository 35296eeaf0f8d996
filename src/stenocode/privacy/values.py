"""How much a value looks like a secret, whatever it is called."""

import re
from functools import lru_cache
from typing import Final, TypeAlias

from stenocode.privacy import names

Span: TypeAlias = tuple[int, int]

MARKER = "<REDACTED>"

HARMLESS: Final = -1  # A placeholder, a path, a prompt: kept under any name.
PLAIN: Final = 0  # "sunshine", "keyboard cat".
OPAQUE: Final = 1  # "maple-otter-lantern".
MIXED: Final = 2  # "hunter22".
STRIKING: Final = 3  # "Juniper6Kettle", "hunter2!": hidden under any name.

_FIELD = r"[$#]?\{[^{}]*+\}+|\{+|%(?:\(\w++\))?[sd]|%\w++%|\$[A-Z_]++\b|\$\d\b|<[\w -]*+>|<\|\w++\|>|\\[nrt]"
_FIELDS = re.compile(_FIELD)
_HARMLESS = re.compile(
    r"(?i:(?:(?:bearer|basic|token|digest|bot) ?)?[\s*.:=,;/|?_'\"\\-]*+|x{3,}|str|string|bytes|int|bool|boolean|object"
    r"|function|number|undefined|null|none|nil|true|false|yes|no|optional|required|same-origin|include|omit|hex|ascii"
    r"|base64(?:url)?|binary|utf-?(?:8|16\w{0,2})|latin-?1|iso-8859-1|aes|des|desede|rsa|(?:hmac-?)?(?:sha-?\d+|md5)"
    r"|[her]s(?:256|384|512)|replace|ignore|strict|pass(?:ed)?|fail(?:ed)?|\[redacted\])|Password|#(?:[a-z_-]+(?::[a-z]+)?|[0-9a-f]{6})"
    r"|jdbc:.*|[\w/]*\*\.\w+|(?:application|text|image)/\S+"
    r"|(?:\w+:)+//\S*|(?:~|\.{0,2})/[a-z_.:-]+(?:/[\w.:-]*)*|[\w./-]+\.(?:txt|json|ya?ml|pem|key|jks|p12|crt|html?|rds|csv"
    r"|js|py|env|properties|conf|xml|png|pub|tpl)|--?[a-z][a-z-]*=?|\[\[.*\]\]"
)
_SPEAKS_OF_SECRETS = re.compile(r"(?i)pass_?w|passphrase|secret|token|\bkey|credential")
_MESSAGE = re.compile(
    r"(?i)\b(?:invalid|wrong|incorrect|enter|must|required|your|forgot|not|no|cannot|missing|please|failed|for|new|confirm"
    r"|reset|change|error|too|least|should|characters)\b"
)
_SETTING = re.compile(r"[A-Z]+(?:_[A-Z]+)+|[a-z][A-Za-z_-]*(?:[.:][A-Za-z_-]+)+|[\w.-]+=")
_STRUCTURED = re.compile(r"[;,(]|=[^=]|\\.|:.*:|^/|^[a-z]\w+(?:\.[\w-]+)*\.[a-z]{2}")
_NUMBERED = re.compile(
    r"(?i)\w*(?:key|val(?:ue)?|test|user|item|name|client|server|task|foo|bar|arg|field|set)[_-]?\d|[a-z_]+_\d"
)
# Digits that belong to the name of a technology.
_TECHNICAL = re.compile(
    r"(?i:utf[-_]?(?:8|16|32)|base[-_]?(?:16|32|36|58|64)|b64|sha[-_]?(?:1|2?-?(?:224|256|384|512))|md5|crc32|adler32"
    r"|(?:int|float)(?:8|16|32|64)|ipv?[46]|inet[46]|x\.?509|x86(?:_64)?|pkcs[#_]?\d\d?|aes[-_]?(?:128|192|256)|pbkdf2"
    r"|(?:iso|rfc|pep|jsr|jdk|cve|windows|cp)[-_]?\d[\d-]*|(?:log|slf|neo)4j2?|i18n|l10n|a11y|k8s|oauth[12]|http[123]|krb5"
    r"|25519|(?:nist|sec)p\d{3}(?:[rk]1)?|(?:html|css|junit|python|java|sqlite|socks|ggplot|latin|boto|urllib|psycopg)\d"
    r"|win(?:32|64)|(?:tls|ssl)v?\d(?:[._]\d)?|\d+(?:px|em|pt|ms|bit|[kmg]b)\b)"
    r"|(?:(?<![A-Za-z])[vV]|(?<=[a-z])V)\d+(?:\.\d+)*(?![a-z])|(?:[sS]3|[eE][cC]2|[23][dD])(?![a-z])|(?<![a-z])[eE][sS]\d+"
)
_ADDRESS = re.compile(r"[\w.+-]*@[\w.-]+\.[a-zA-Z]{2,}|[@#$]\w+|[\w.-]+@[\d.]+|[a-z][\w-]*(?:\.[a-zA-Z]+){2,}")
_SYMBOL = re.compile(r"[!@#$%^&*?~+]")
_DIGIT = re.compile(r"\d")
_TYPED = re.compile(r"[A-Za-z0-9!][A-Za-z0-9!@#$%^&*?~+_.-]{7,63}")
_ESCAPED = re.compile(
    r"%[0-9A-F]{2}|%[\d.]*[sdf]\b|&#x[0-9A-Fa-f]+$|&(?:#\d+|amp|lt|gt|quot|nbsp)$|\.[*+]|\.[a-z]{1,4}$|^0x|(?i:^(?:issue|bug|gh|pr)\W)|![rs]$|&$|@\d+\.\d|^[a-zA-Z]+\$[a-z]{2}[\w$]*$|^[\d-]+-[a-z]+$"
)
_STRIKING = re.compile(
    r"""
    (?=.*(?:[!@#$%&]|\*$)) (?: (?=.*[a-z].*[a-z])(?=.*[A-Z]) | (?=.*[a-z]{2})(?:.*[!#&]|.*[$*]$|[a-z]+[@$]\d+$) )
    | (?!.*(?i:test|example)) (?:
        # Juniper6Kettle
        [A-Za-z_-]*[A-Za-z]{3} (?: [-_]?\d+[-_]?[A-Z][a-z]{2} | (?:[13-9]|[-_]?\d\d+[-_]?|-\d-)[a-z]{4} ) [^._]*$
        # MapleOtter42, maple-otter-4821
        | (?:[A-Z][a-z]{2,}|[a-z]{7,}|[a-z]{3,}(?=[-_.A-Z][A-Za-z])) (?:[-_.]?[A-Z][a-z]{2,}|[-_][a-z]{3,}){0,3}
          [-_]?\d{2,}[A-Za-z]{0,2}$
        # MapleOtter7, 42MapleOtters
        | [A-Z][a-z]{2,} (?:[-_]?[A-Z][a-z]{2,}|-[a-z]{3,}){1,3} [-_]?\d$ | \d+[-_]?(?:[A-Z][a-z]{2,}[-_]?){2,}\d*$
        # s3cr3tWord, Pa55word_9
        | (?=.*[g-zG-Z])(?=.*[a-z]{2}) (?=(?:.*?[A-Za-z]\d+(?=[A-Za-z])){2}|[A-Z][a-z]*[013-5]+[a-z]+[-_A-Z\d]) [^.]*$
        # q7w2e9r4t1
        | (?=.*[g-z].*[g-z].*[g-z]) (?=(?:.*?[A-Za-z]\d+(?=[A-Za-z])){3}) [A-Za-z0-9]{10,}$
    )
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[A-Za-z][a-z]{0,13}|[A-Z_]{1,24}")
_PASSPHRASE = re.compile(r"(?!.*(?i:test|user|auth|login|account|session))[A-Za-z]{4,9}(?:-[A-Za-z]{4,9}){2,4}")
_SAID = re.compile(r"(?=.*[a-z])(?!(?i:pass|pwd|token|key|user|secret)[a-zA-Z_]*\d$)[A-Za-z0-9][^/.]{6,}")
_LONGEST = 300  # Anything longer is judged by its beginning.


def looks(value: str) -> int:
    return HARMLESS if MARKER in value else _looks(value[:_LONGEST])


@lru_cache(maxsize=1 << 14)
def _looks(value: str) -> int:
    fixed = _FIELDS.sub("", value)
    if _HARMLESS.fullmatch(fixed):
        return HARMLESS
    speaks = _SPEAKS_OF_SECRETS.search(fixed)
    if len(fixed.split()) != 1 or fixed[-1] in " :":
        # People write sentences as signing keys, and those tend to say "secret".
        is_message = _MESSAGE.search(fixed) and (speaks or fixed[0].isupper()) and "secret" not in fixed
        return HARMLESS if (is_message or fixed[-1] in ":? ") and "\n" not in fixed else PLAIN
    if speaks and _SETTING.fullmatch(fixed) and names.level(fixed):
        return HARMLESS
    if len(fixed) < 6 or _ADDRESS.fullmatch(fixed) and not re.search(r"^\W.*\d|[A-Z].*@", fixed):
        return PLAIN
    rest = _TECHNICAL.sub("", fixed)
    has_digit, has_letter = _DIGIT.search(rest), rest.lower() != rest.upper()
    if (
        has_digit
        and fixed == value
        and _TYPED.fullmatch(value)
        and _STRIKING.match(rest)
        and not _ESCAPED.search(value)
    ):
        return STRIKING
    if has_letter and (has_digit or _SYMBOL.search(rest)):
        return OPAQUE if fixed != value or _STRUCTURED.search(value) or _NUMBERED.fullmatch(value) else MIXED
    if _PASSPHRASE.fullmatch(value) and not speaks:
        return MIXED
    if fixed.lower().endswith("password") or _WORD.fullmatch(fixed) or fixed != value:
        return PLAIN
    return OPAQUE if len(fixed) >= 8 or fixed.isdigit() else PLAIN


def is_secret(value: str, level: int) -> bool:
    """Whether a value is hidden under a name of this level."""
    return level + looks(value) >= names.CERTAIN


def could_be_said(word: str) -> bool:
    """Whether a word of letters and digits could be the password that its sentence speaks of."""
    return bool(_SAID.fullmatch(word)) and not _ESCAPED.search(word)
