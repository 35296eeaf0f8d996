"""Secrets inside a string or a comment: settings, SQL, command lines and sentences."""

import re
from collections.abc import Iterator

from stenocode.privacy import names, values
from stenocode.privacy.names import CERTAIN, LIKELY, POSSIBLE
from stenocode.privacy.values import Span

_QUOTED = r"(?P<quote>\\{0,3}[\"'`])(?![\s+,;)])(?P<quoted>(?:(?!(?P=quote))[^\r\n]){1,300}+)(?P=quote)"
# A bare value ends where the next parameter or field begins, and is no call.
_BARE = (
    r"(?P<bare>[^\s\"'`;&\\,(){}\[\]<>=|]"
    r"(?:(?!\$\{|&(?:amp;)?[\w.-]{1,40}=)[^\s\"'`;\\,(){}\[\]<>]){0,300}+)(?![(\[{])"
)
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_GIVEN = re.compile(
    r"(?:\\{0,3}[\"'])?\]?(?: FOR [\w'@%.-]{1,80}+)?"
    r"(?:(?P<tight>=|:-|>(?=[^<>\s]{1,200}</))|[ \t]{0,40}+(?P<loose>=>|:=|<-|->|==?|:)[ \t]{0,40}+"
    r"|[ \t]{1,40}+(?P<said>(?:is|was|to)(?: now| still)?:? |(?:value|content)=)?)"
    rf"(?:(?:Bearer|Basic|[Tt]oken|Bot) |[NE](?=')|\w{{0,20}}\((?='))?{_VALUE}"
)
_PUNCTUATION = re.compile(r"[.:&]+$")
_LINE_START = re.compile(r"(?:^|\n|\\n)[\s#/*-]*+(?:export |set |ENV )?$")
_LINE_END = re.compile(r"[ \t]*+(?:$|[\r\n]|\\[rn])")
_IDENTIFIED = re.compile(rf"(?i: (?:with \w+ )?by (?:password )?){_VALUE}")
_INSERT = re.compile(r"\(([\w\s,`\"]{1,400})\)\s{0,80}(?i:values)\s{0,80}\(")
_SQL_VALUE = re.compile(
    r"\s{0,80}+(?:(?:\w{1,20}\()?'([^']{0,300})'\)?|[^,()']{0,80}(?:\(\))?)\s{0,80}(?:(,)|\)(?:\s{0,80},\s{0,80}\()?)"
)

# The items of an argument list count as the words of a command line.
_THEN = r"(?:[ =]|[\"'],(?:\s|(?:#|//).{0,200}+){0,200}+[\"'])"
_OPTION = re.compile(
    rf"-(?<![^\s\"']-)(?:(?:[uU]|-user|-proxy-user){_THEN}?\\?[\"']?[\w.@\\-]{{1,60}}+[:%,]"
    rf"|(?P<letter>[pPawkN])(?P<apart>{_THEN})?)(?!-)(?:(?<![\"']){_QUOTED}|{_BARE})"
)
_TAKES_PASSWORD = {
    "p": re.compile(r"\b(?:sshpass|mongo\w*|(?:docker|podman|az|oc|cf)\W+login|cqlsh|7z|ncftp\w*|rar)\b"),
    "P": re.compile(r"\b(?:sqlcmd|bcp|[io]sql|(?:un)?zip|mosquitto_\w+|ipmitool)\b"),
    "a": re.compile(r"\bredis-cli\b"),
    "w": re.compile(r"\bldap\w+"),
    "k": re.compile(r"\bopenssl\b"),
    "N": re.compile(r"\bssh-keygen\b"),
}
# Commands that read a password from a pipe, or as `user/password`.
_UNNAMED = [
    re.compile(pattern)
    for pattern in (
        r"echo (?:-n )?\\?[\"']?(?:\w{1,40}:)?([^\s\"'\\|]{1,200}+)\\?[\"']? ?\| ?"
        r"(?:sudo -S|(?:sudo )?(?:ch)?passwd|kinit|[^|\n]{0,100}--pass\w+-(?:stdin|fd))",
        r"rabbitmqctl (?:add_user|change_password) \S{1,60}+ '?([^\s\"'\\]{1,200}+)",
        r"ConvertTo-SecureString (?:-String )?\\?[\"']([^\"'\\\n]{1,200}+)",
        r"sqlplus (?:-\w )?\w{1,40}/([^\s\"'\\@]{1,200}+)",
    )
]
_FIRST_WORDS = re.compile(r"(?:requirepass|login \S{1,60} password) \Z")  # Of Redis's settings, and of .netrc.
_MYSQL = re.compile(r"\b(?:mysql|mariadb)")
SAYS_LOGIN = re.compile(r"(?i)log[ -]?[io]n|sign[ -]?in")
_COMMAND_CHARACTERS = 300


def _value(match: re.Match[str]) -> Span:
    if match["quoted"]:
        return match.span("quoted")
    cut = _PUNCTUATION.search(match["bare"])
    return match.start("bare"), match.start("bare") + cut.start() if cut else match.end("bare")


def given(text: str, name: Span, level: int, piece: Span, in_comment: bool) -> Span | None:
    """The value after a name, as in `password=x`, `password: x`, `--password x` and `PASSWORD 'x'`."""
    if not (match := _GIVEN.match(text, name[1], piece[1])):
        return None
    first, last = _value(match)
    value = text[first:last]
    if match["quoted"]:
        # In prose, a word in quotes after "password" is more often the name of something.
        is_exact = match["tight"] or match["loose"] or match["said"] or not in_comment and match["quote"][-1] != "`"
    elif values.looks(value) < values.MIXED and (names.level(value) or "." in value):
        return None  # Code, as in `password=self.password`.
    elif match["loose"]:
        before = text[max(piece[0], name[0] - 80) : name[0]]
        is_setting = _LINE_START.search(before) and _LINE_END.match(text, match.end(), piece[1])
        is_exact = is_setting or before.endswith(("${", "-passin ", "-passout "))
        if not is_exact and text[name[1] + 1] != " " and match["loose"] == ":":  # A namespace, as in "password:reset".
            level = min(level, LIKELY)
    else:
        is_exact = match["tight"] or text[name[0]] == "-" and not in_comment and not value.isupper() and len(value) > 3
        is_exact = is_exact or _FIRST_WORDS.search(text, max(0, name[0] - 70), name[1] + 1)
        if not is_exact and not match["said"]:
            level = min(level, LIKELY)
    return (first, last) if values.is_secret(value, level if is_exact else level - 1) else None


def identified(text: str, at: int, piece: Span) -> Span | None:
    """The rest of SQL's `IDENTIFIED BY 'x'`."""
    if match := _IDENTIFIED.match(text, at, piece[1]):
        first, last = _value(match)
        if values.is_secret(text[first:last], CERTAIN if match["quoted"] or text[at - 1] == "D" else POSSIBLE):
            return first, last
    return None


def inserted(text: str, piece: Span) -> Iterator[Span]:
    """The values that SQL inserts into a column such as `password`."""
    at = piece[0]
    while insert := _INSERT.search(text, at, piece[1]):
        levels = [names.level(column.strip()) for column in insert[1].split(",")]
        at, column = insert.end(), 0
        while column < len(levels) and (cell := _SQL_VALUE.match(text, at, piece[1])):
            if cell[1] and values.is_secret(cell[1], levels[column]):
                yield cell.span(1)
            at, column = cell.end(), column + 1 if cell[2] else 0
            if cell[0].endswith(")"):
                break


def commands(text: str) -> Iterator[Span]:
    """Passwords that well-known commands take under no name, or after a short option."""
    for match in (match for command in _UNNAMED for match in command.finditer(text)):
        if values.is_secret(match[1], CERTAIN):
            yield match.span(1)
    for match in _OPTION.finditer(text):
        level = CERTAIN
        command = text[max(0, match.start() - _COMMAND_CHARACTERS) : match.start()]
        if letter := match["letter"]:
            is_mysql = letter == "p" and not match["apart"] and _MYSQL.search(command)
            if not is_mysql and not (match["apart"] and _TAKES_PASSWORD[letter].search(command)):
                level = POSSIBLE if letter in "pP" and match["apart"] else names.NONE
        first, last = _value(match)
        if values.is_secret(text[first:last], level) and (
            level == CERTAIN or "/" not in match[0] and ":" not in match[0]
        ):
            yield first, last
