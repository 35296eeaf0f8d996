"""What well-known functions do with their arguments. Names are matched as `owner.function`, in lower case."""

import re
from functools import lru_cache
from typing import NamedTuple

from stenocode.languages import COUNTED
from stenocode.privacy import names
from stenocode.privacy.names import CERTAIN, LIKELY, NONE, POSSIBLE

LAST = -1  # The last of two or more arguments.
AFTER_USER = -2  # Any string after a string that could name a user.

# The function, the places of its secret among the arguments without a keyword, and the secret's level.
_SECRET_ARGUMENTS = [
    (re.compile(rf"(?:{pattern})$"), places, level)
    for pattern, places, level in (
        (r"getconnection|\.sequelize|(?:sql\w*|mariadb|ibm_db)\.p?connect|datasource|\.ftp(?:_tls)?", (2,), CERTAIN),
        (r"oracle\w*\.connect|simple_bind(?:_s)?|(?:ldap\w*|client)\.bind|(?:twilio|kmf)\.init", (1,), CERTAIN),
        (r"createconnection|dbconnect|odbcconnect|\.connection|\.connect", (AFTER_USER,), CERTAIN),
        (r"(?:jwt|jws|jose|jsonwebtoken)\.(?:sign|verify|encode|decode)|createhmac|\.hmacsha\d+|_hmac", (1,), CERTAIN),
        (r"hmac\.(?:new|digest|hmac)|\.hmac\d*|\.fernet|(?:aes|des3?|blowfish)\.new|hmacshakeyfor", (0,), CERTAIN),
        (r"cookieparser|(?:safe|timed)serializer|keyspec|password_(?:hash|store)|hash_?password", (0,), CERTAIN),
        (r"crypt\w*\.(?:hash|compare|verify|encode|matches)\w*|hashpw|checkpw", (0,), CERTAIN),
        (r"(?:pbkdf2|scrypt)(?:sync)?|passwordencoder\.encode", (0,), CERTAIN),
        (r"(?:encoder|pwd_context)\.(?:matches|hash|verify)", (0,), CERTAIN),
        (r"create(?:de)?cipher(?:iv)?|(?:aes|des)\.(?:en|de)crypt|\.signwith", (1,), CERTAIN),
        (r"(?:(?:key|trust)store|\bks)\.(?:load|store|getkey)|load(?:key|trust)material", (1, 2), CERTAIN),
        (r"(?:redis|jedis|client)\.auth|bearer_?(?:auth|token)\w*|\.(?:set_?)?bearer", (0, 1), CERTAIN),
        (r"\.(?:stripe|sendgrid\w*|telebot|telegraf|telegrambot|webclient|github|openai)", (0,), LIKELY),
        (r"setup_twitter_oauth|oauth1(?:user)?(?:handler|session)?|oauthhandler|oauth_app", (1, 2, 3), LIKELY),
        (r"\.(?:\w*_)?(?:log_?[io]n|sign_?in)(?:_?(?:as|user))?|\.auth|\.authenticate", (1,), CERTAIN),
        (r"auth|authentication(?:token)?|authenticator|credentials?|auth\w*interceptor|pw_set", (LAST,), CERTAIN),
        (r"(?:auth|credentials)[._](?:basic|create|digest)|(?:and|with)_?password|create_?superuser", (LAST,), CERTAIN),
        (r"create_?user|add_?user", (LAST,), LIKELY),
    )
]  # fmt: skip
_OF_LANGUAGES = [
    (re.compile(rf"(?:{pattern})$"), (place,))
    for language in COUNTED.values()
    for pattern, place in language.secret_arguments.items()
]
ABOUT_ACCESS = re.compile(
    r"connect(?!ion\.)|log_?[io]n|sign(?!at|al)|auth(?!or)|cred|crypt|cipher|jwt|hmac|client$|unlock|ldap|ftp|smtp|ssh|sendline"
    r"|(?:user|account)$|register_|[rj]edis|dbpool|telegraf|stripe|constructevent|cert_chain|serializer"
)
_ASKS = re.compile(
    r"_?(?:get|ask|read|load|fetch|find|look|prompt|input|has_|is_|require|env|config|getenv|retrieve|resolve|select|query"
    r"|key_get|show|open|generate|gen_|random|pop$|param|header|cookie)|$"
)
_STORES = re.compile(
    r"(?:^|_)(?:put|set|setenv|putenv|setdefault|setattr|get|getenv|env|add|append|with|of|entry|option|options|property"
    r"|config|header|param|field|assign|fill|type|pop|arg|default)(?:_|$)|^string(?:_var)?(?:_p)?$"
)
_COMPARES = re.compile(r"equal|^eq$|^identical$|compare|^assert_(?:same|that)$|^to_be$|^strcmp$|^matches$|^includes$")
_FILLS = re.compile(
    r"send_keys|type|fill|val|set|set_(?:text|value)|default(?:_value|_to)?|or_else(?:_get)?|or|then_return|returns"
    r"|mock_return_value|append|add|push"
)
_WRAPS = re.compile(
    r"(?:^|_)(?:str|string|bytes?|bytearray|chars|c|list|tuple|set|frozenset|paste|ifelse|if_else|coalesce|switch|from|of"
    r"|of_nullable|or_else|join|concat|encode|b_?decode|b_encode|decode|atob|btoa|fromhex|unhexlify|char_to_raw|raw"
    r"|character|state|ref|quote|quote_plus|freeze|builder|buffer|secret|default|function|return|format|invisible|wrap|case_when|sapply|lapply|field"
    r"|ptr|pointer|^to)$"
)


class Call(NamedTuple):
    level: int  # Of every argument.
    places: tuple[int, ...]  # Of the arguments that have `secret` as their level.
    secret: int
    defaults: bool  # Its last argument is its result when the search fails.
    asks: bool  # Its first argument says what to look up, as in `getenv` and `input`.
    stores: bool  # It takes a name and then a value, as `put` does.
    compares: bool
    fills: bool  # Its argument becomes the value of the object, as in `field.send_keys`.
    chooses: bool  # Its result is one of its arguments with a keyword, as in R's `switch`.
    wraps: bool  # Its result is its argument in another form.


@lru_cache(maxsize=1 << 14)
def known(owner: str, function: str) -> Call:
    dotted, spelled = f"{owner[-40:]}.{function[-60:]}".lower(), names.words(function)
    asks = bool(_ASKS.match(spelled.removeprefix("sys_")))
    level = POSSIBLE if ABOUT_ACCESS.search(dotted) else NONE
    places, secret = next(((p, level) for pattern, p, level in _SECRET_ARGUMENTS if pattern.search(dotted)), ((), NONE))
    if exact := next((p for pattern, p in _OF_LANGUAGES if pattern.search(f"{owner[-40:]}.{function[-60:]}")), ()):
        places, secret = exact, CERTAIN
    if (own := names.level(function)) and not places:
        level = POSSIBLE
        own = max(own, names.level(spelled.partition("_")[2]))  # `check_password` is given one.
        if own > POSSIBLE and not asks and spelled != "pass" and not spelled.endswith(("error", "exception")):
            places, secret = (0, LAST), own
    return Call(
        max(level, min(secret, POSSIBLE)),
        places,
        secret,
        asks and not own and "key_get" not in spelled,
        asks,
        bool(_STORES.search(spelled)),
        bool(_COMPARES.search(spelled)),
        bool(_FILLS.fullmatch(spelled)),
        spelled == "switch",
        bool(_WRAPS.search(spelled)) and "flag" not in owner.lower(),  # `flag.String(name, default, help)`
    )


@lru_cache(maxsize=1 << 15)
def level_of_any(dotted: str, is_called: bool) -> int:
    """The highest level that a dotted name could give to a literal, as a variable, an owner or a function."""
    *owners, last = dotted.split(".")
    level = max(names.level(dotted), names.level(last), *map(names.level, owners[-2:]))
    return max(level, known(owners[-1] if owners else "", last).secret) if is_called else level
