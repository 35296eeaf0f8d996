"""How strongly a name says that its value is a secret."""

import re
from functools import lru_cache
from typing import Final

# A value is hidden when its name's level and its own looks (see values.py) add up to CERTAIN.
NONE: Final = 0
POSSIBLE: Final = 1  # `key`, or a neighbour of a password.
LIKELY: Final = 2  # `token`: lexers have them too.
CERTAIN: Final = 3  # `password`.

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = (
    r"pass_?(?:word|wd|wort|phrase|code|key)s?|p(?:ass|a?s)?wr?d|pword|secrets?(?![a-z])|secret_?(?:or_)?key(?:_base|_spec)?"
    r"|senha|contrase(?:na|_a)|kennwort|wachtwoord|mot_?de_?passe"
)
_CERTAIN = (
    rf"{_PASSWORD}|(?<![a-z])(?:db|pg|my|sql|user|admin|root|ftp|smtp|mail|store|key|ssh|new|old|app|get|require)?(?:pass|pw)"
    r"|(?:api|access|private|priv|signing|sign|encryption|encrypt|crypto|cipher|master|licen[cs]e|account|app|application"
    r"|client|consumer|auth|subscription|shared|aes|hmac|jwt|admin|developer|deploy|write|webhook|fernet)_?keys?"
    r"|security_credentials|(?:api|access|auth|refresh|bearer|session|bot|private|github|gitlab|slack|personal)_?(?:tokens?|pat)"
)
_LIKELY = (
    r"token|(?<![a-z])(?:o?auth|authorization|bearer|jwt|creds?|credentials?|salt|pepper|psk|pin(?:_?code)?|\w+_pat)"
)
_POSSIBLE = (
    r"keys?|tokens|(?<![a-z])(?:login|logon|users?|accounts?|cookies?|session(?:_?id)?|sid|signature|hmac|iv|otp|totp"
    r"|dsn|licen[cs]e|seed|appid|app_id|pat|pins)"
)
_QUALIFIERS = re.compile(
    r"(?:_(?:value|val|str|string|text|bytes|chars|hex|b|base|enc|encoded|raw|plain|plaintext|default|fallback|old|new"
    r"|prod|production|live|dev|test|staging|local|admin|root|db|confirm|confirmation|v))+$"
)
_ENDINGS = [
    (re.compile(rf"(?:{pattern})$"), level)
    for pattern, level in ((_CERTAIN, CERTAIN), (_LIKELY, LIKELY), (_POSSIBLE, POSSIBLE))
]
# Rules out most names at once.
_ANY = re.compile(
    r"pass|p[as]*w|se(?:cret|nha|ssion|ed)|contrase|wort|woord|key|token|pat|auth|bearer|jwt|cred|salt|pepper|psk|pin|log[io]n"
    r"|user|account|cookie|si[dg]|hmac|iv|otp|dsn|licen|app"
)
_WITHIN = re.compile(rf"(?:{_CERTAIN})(?![a-z])|password")
_LIKELY_WITHIN = re.compile(rf"(?:{_LIKELY}|(?<![a-z])key)(?![a-z])")
_DESCRIBES = re.compile(
    r"(?:^|_)(?:field|label|prompt|name|file|filename|path|dir|url|uri|type|header|param|parameter|message|msg|error"
    r"|pattern|regex|format|property|prop|attr|attribute|env|var|column|col|class|policy|hint|help|placeholder|template"
    r"|method|mode|algorithm|length|encoder|prefix|suffix|title|description|endpoint|provider|exception|mechanism|id"
    r"|selector|input|button|user|username|host|email|option|config|event|route|page|form|strength|charset|alphabet)s?$"
)
_ACTION = re.compile(
    r"(?:is|has|show|hide|use|check|validate|verify|reset|change|forgot|update|handle|on|test_\w+|send)_"
)
_LONGEST = 120


def words(name: str) -> str:
    """`dbPassword`, `DB_PASSWORD` and `db.password2` are all `db_password`."""
    return "_".join(_WORDS.findall(name[-_LONGEST:])).lower()


def describes(name: str) -> bool:
    """Whether it names a fact about something, as `label` and `password_file` do."""
    return bool(_DESCRIBES.search(words(name)))


@lru_cache(maxsize=1 << 15)
def level(name: str) -> int:
    spelled = words(name)
    if not _ANY.search(spelled):
        return NONE
    bare = _QUALIFIERS.sub("", spelled)
    found = next((level for ending, level in _ENDINGS if ending.search(bare)), NONE)
    if found == CERTAIN and _ACTION.match(spelled):
        return LIKELY
    if found < LIKELY and _WITHIN.search(spelled):
        return POSSIBLE if _DESCRIBES.search(spelled) else LIKELY
    return found or (POSSIBLE if _LIKELY_WITHIN.search(spelled) else NONE)
