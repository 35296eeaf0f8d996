"""R."""

import re

from stenocode.languages.definition import Language
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import HASH_COMMENTS, STRING, Token, quoted, scan, token_pattern

_KEYWORDS = """break else FALSE for function if in Inf NA NA_character_ NA_complex_ NA_integer_ NA_real_ NaN next NULL
repeat TRUE while"""
_RAW = r"""[rR]["']-*+[(\[{]"""
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_WORD = r"(?:[^\W\d_]|\.++(?=[^\W\d]))[\w.\u0300-\u036f]*"
_STRINGS = quoted('"', multiline=True), quoted("'", multiline=True), quoted("`")
_PATTERN = token_pattern(
    comment=r"#[^\r\n]*",
    string="|".join(_STRINGS),
    number=r"(?:\d|\.\d)(?:[eEpP][+-]\d|[\w.])*+",
    word=rf"(?!{_RAW}){_WORD}",
    special=_RAW,
    operator=r"%[^%\r\n]{0,40}%|<<-|->>|<-|->|\|>|:::?|:=|&&|\|\||[<>=!]=|\.+",
)


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    while match := scan(_PATTERN, text, position, tokens):
        opening = match[0]
        closing = _CLOSERS[opening[-1]] + opening[2:-1] + opening[1]
        end = text.find(closing, match.end())
        position = len(text) if end < 0 else end + len(closing)
        tokens.append((STRING, text[match.start() : position]))
    return tokens


_GRAMMAR = Grammar(
    classes={
        "CONSTANT": "TRUE FALSE NULL NA NaN Inf NA_character_ NA_complex_ NA_integer_ NA_real_ NUMBER",
        "ATOM": "NAME STRING CONSTANT break next",
        "VALUE": "ATOM GROUP",
        "PREFIX": r"function if for while repeat ! \ ",
        "FIRST": "ATOM PREFIX () {} + - ~ ?",  # What can start a value.
        "INFIX": "<- <<- -> ->> := |> && || & | < > <= >= == != * / ^ : SIGN",
    },
    carried=", <- |> && ||",
    rewrites={"['.' '..' '...' '_'] NUMBER?": "WORD", "'*' '*'": "^"},
    impossible=r"""
        # Two operands in a row.
        [ATOM '[]' '{}'] [ATOM PREFIX '{}']
        [NAME STRING '[]'] '()' [ATOM PREFIX '{}']
        CONSTANT '()'
        # An operator without its operands.
        [INFIX else in repeat '+' '-' '!' '~'] [^FIRST LAST]
        '=' [^FIRST LAST ',' ')' ']']
        [^VALUE GAP] [INFIX else '=' '$' '@' '::' ':::']
        ['$' '@' '::' ':::'] [^NAME STRING '()' LAST]
        [CONSTANT break next] ['<-' '<<-' '$' '::']
        [CONSTANT break next] '=' (?<!NULL .)
        [INFIX '='] [for while repeat]
        [^VALUE GAP function '\'] / '(' (')' | .* ',')
        # What must come with a keyword.
        [function if for while] [^'()']
        [function if for while] '()' [^FIRST LAST]
        [TOP '(' '[' ','] [^if GAP]* else
        for / '(' (?! [NAME STRING] in | NAME? END)
        [^for GAP] / OPENER .* in
        [^NAME STRING GAP] in
        [TOP '{'] .* in
        [if while] / '(' .* [',' '=']
        function / '(' (.* ',')? (?! NAME ['=' ',' ')' END] | STRING) [^')' END]
    """,
)

R = Language(
    name="r",
    aliases=("ir", "rscript", "webr"),
    extensions=(".r",),
    keywords=frozenset(_KEYWORDS.split()),
    word=re.compile(_WORD),
    lex=lex,
    texts=(HASH_COMMENTS, r""""(?<=\b[rR]")-*+[(\[{][\s\S]*?(?:[)\]}]-{0,20}"|\Z)""", *_STRINGS),
    indent="  ",
    pipes=("%>%", "|>", "+"),
    grammar=_GRAMMAR,
    endings=("{",),
    assignments=("<-", "<<-", "="),
    has_dots_in_words=True,
    name_quote="`",
    raw_string=re.compile(_RAW),
    rightward_assignments=("->", "->>"),
    vector_call="c",
    vendored_path=re.compile(r"(?i)(?:^|/)import-standalone-[\w-]+\.r$"),
    generated_path=re.compile(r"(?i)(?:^|/)RcppExports\.r$"),
)
