"""Python."""

import keyword
import re
from functools import cache

from stenocode.languages.definition import Language
from stenocode.languages.interpolation import field_end, string_end
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import C_NUMBER, HASH_COMMENTS, STRING, Token, quoted, scan, token_pattern

_QUOTES = ('"""', "'''", '"', "'")
_FORMATTED = rf"(?:[fFtT][rR]?|[rR][fFtT])(?:{'|'.join(_QUOTES)})"
_WORD = r"[^\W\d][\w\u0300-\u036f]*"
_PATTERN = token_pattern(
    comment=r"#[^\r\n]*",
    string=rf"[rRbBuU]{{0,2}}(?:{'|'.join(quoted(quote, len(quote) == 3) for quote in _QUOTES)})",
    number=C_NUMBER,
    word=rf"(?!{_FORMATTED}){_WORD}",
    special=_FORMATTED,
    operator=r"\.\.\.|->|(?:\*\*|//|<<|>>)=?|[-+*/%&|^@<>=!:]=",
)

_TEXT = re.compile(r"\\N\{[^{}]*\}|\\[^{]|\{\{?")
_RAW_TEXT = re.compile(r"\{\{?")
_SPEC = re.compile(r"\\N\{[^{}]*\}|[{}]")
_IN_FIELD = re.compile(rf"(?P<string>(?<!\w){_FORMATTED}|{'|'.join(_QUOTES)})|[=!<>]=|(?P<end>[=!:])|[()\[\]{{}}]|#.*")


@cache
def _stops(quote: str) -> re.Pattern[str]:
    return re.compile(rf"\\(?:\r\n|[^{{])|\{{\{{?|[\r\n]|{quote}")


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    while match := scan(_PATTERN, text, position, tokens):
        position = string_end(text, match.end(), match[0].lstrip("fFtTrR"), _stops)
        tokens.append((STRING, text[match.start() : position]))
    return tokens


def fields(string: str) -> list[tuple[int, int]]:
    if not (opening := re.match(_FORMATTED, string)):
        return []
    text = _RAW_TEXT if "r" in opening[0].lower() else _TEXT
    spans, position, specs = [], opening.end(), 0
    while match := (_SPEC if specs else text).search(string, position):
        position = match.end()
        if match[0] == "{":
            start, position = position, field_end(string, position, _IN_FIELD, _string_in_field)
            spans.append((start, position))
            specs += 1  # Up to its closing brace, the rest of a field reads as a format spec.
        elif match[0] == "}":
            specs -= 1
    return spans


def _string_in_field(opening: str) -> re.Pattern[str]:
    quote = opening.lstrip("fFtTrR")
    return _stops(quote) if re.match(_FORMATTED, opening) else re.compile(rf"\\[\s\S]|{quote}")


_GRAMMAR = Grammar(
    soft_keywords="match case type print",
    classes={
        "CONSTANT": "None True False",
        "ATOM": "NAME NUMBER STRING CONSTANT ...",
        "VALUE": "ATOM GROUP",
        "FIRST": "VALUE not lambda await yield - + ~ *",  # What can start a value.
        "INFIX": "// % & | ^ << >> < > <= >= == != is",
        "UPDATE": "+= -= *= /= //= %= @= &= |= ^= <<= >>= **=",
        "SIMPLE": "return pass break continue raise del assert global nonlocal",
        "HEADER": "if elif else while for with try except finally def class async MATCHING",
        "START": "TOP ; :",
    },
    carried=",",
    continuation="\\",
    rewrites={
        r"'\' END": "MORE",
        "not in | is not": "==",
        "(?<=from) ['.' '...']+ NAME?": "WORD",
        "(?<=TOP) [match case] (?=[ATOM '{' not await] | ['(' '[' '-' '*'] .* ':' [END SIMPLE])": "MATCHING",
        "(?<=TOP) case (?=['(' '['] .* (CLOSER ':' | [if as] .* ':'))": "MATCHING",
        "(?<=TOP) type NAME (?=['=' '['])": "WORD",
        "(?<=START) print (?=[NAME STRING])": "assert",  # Python 2.
    },
    impossible="""
        # Two operands in a row. Strings are joined.
        VALUE [NAME NUMBER CONSTANT '{}' not lambda await yield '~']
        [NAME NUMBER CONSTANT GROUP] STRING
        [NUMBER CONSTANT] '()'
        # An operator without its operands.
        [INFIX UPDATE '=' ':=' '->' '+' '-' '~' '**' '@'] [^FIRST LAST]
        [and or in not if elif while with assert del await] [^FIRST LAST]
        ['*' '/'] [^FIRST LAST ',' ')' ':' ';']
        [OPENER ','] ','
        [INFIX await '+' '-' '*' '/' '@'] [not lambda yield]
        [^VALUE GAP] [INFIX UPDATE and or as '.' ':=' '->']
        [^VALUE GAP ','] [in '=']
        [^VALUE GAP TOP] [if else async '@']
        [^VALUE GAP ','] '/'
        TOP [',' ':' '*' '**'] [^NAME GROUP]
        TOP .* [^VALUE return pass break continue raise yield ',' ';' ':' '*'] END
        '.' [^NAME LAST]
        ':' [')' '}']
        # Assignment to what is no target.
        [TOP '(' ',' '='] [CONSTANT NUMBER STRING] ['=' ':=' UPDATE]
        TOP [NAME '.' '[]' '()']* NAME '()' ['=' UPDATE]
        TOP [if elif while return raise assert del yield await not] [^':' ';' lambda]* ['=' UPDATE]
        # A statement's keyword in the wrong place.
        [^START] SIMPLE
        [^TOP] [elif while try except finally class]
        [^TOP async] [def with]
        [^VALUE GAP TOP async] for
        [^START GAP UPDATE '=' '('] yield
        [^START GAP VALUE yield] from
        [^START GAP NAME] import
        OPENER .* [SIMPLE import ';']
        OPENER [^yield GAP]* from
        TOP [^from] [^':' ';']* NAME import
        TOP [^raise] [^':' ';']* VALUE from
        TOP [^import from with async except MATCHING] [^':' ';']* as
        TOP [^async] .* for
        # What must follow a keyword.
        [pass break continue] [^END ';']
        [return raise] [^FIRST LAST ';']
        yield [^FIRST LAST from ';' ')']
        except [^FIRST MORE ':']
        else [^FIRST LAST ':']
        async [^def for with]
        [global nonlocal] [NAME ',']* [^NAME ',' ';' LAST]
        del [CONSTANT NUMBER STRING]
        as [^NAME '()' '[]' LAST]
        def (?! NAME '[]'? ('()' [':' '->'] | '()'? MORE))
        class (?! NAME '[]'? '()'? [':' MORE])
        lambda [^NAME '*' '**' ':' LAST]
        lambda [^':']* CLOSER
        for [NAME '()' '[]' '.' ',' '*']* [^NAME '()' '[]' '.' ',' '*' in LAST]
        START from (?! NAME ('.' NAME)* [import MORE])
        START import [^NAME MORE]
        import [^NAME '()' '*' MORE]
        import NAME [NAME '.' ',' as]* [^NAME '.' ',' as ';' LAST]
        # Half of a conditional expression.
        TOP [^MATCHING] .* if [^else]* END
        TOP . [^if]* else
        OPENER [^for GAP]* if [^else]* CLOSER
        OPENER [^if GAP]* else
        # A header without its colon, and a colon without a header.
        TOP HEADER [^':']* END
        TOP [else try finally] [^':']
        TOP [^HEADER] .* ':' END
        [OPENER ',' ':'] ':' END
        '(' [^lambda]* ':' END
    """,
)

PYTHON = Language(
    name="python",
    aliases=("python2", "python3", "ipython", "ipython3", "pyodide"),
    extensions=(".py", ".pyi", ".pyw"),
    keywords=frozenset(keyword.kwlist),
    word=re.compile(_WORD),
    lex=lex,
    texts=(HASH_COMMENTS, *(quoted(quote, len(quote) == 3) for quote in _QUOTES)),
    indent="    ",
    block_words=frozenset("if elif else for while with try except finally def class async match case".split()),
    last_words=("return", "raise", "pass", "break", "continue"),
    grammar=_GRAMMAR,
    fields=fields,
    endings=(":",),
    declarers=frozenset("def class as for lambda".split()),
    assignments=("=", ":="),
    has_bare_tuples=True,
    has_shell_lines=True,
    vendored_path=re.compile(r"(?i)(?:^|/)(?:get-pip|ez_setup|versioneer)\.py$"),
    generated_path=re.compile(r"(?i)_pb2(?:_grpc)?\.pyi?$"),
)
