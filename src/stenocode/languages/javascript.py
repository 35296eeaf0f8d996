"""JavaScript, with JSX."""

import re

from stenocode.languages.definition import Language
from stenocode.languages.interpolation import field_end, string_end
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import (
    C_NUMBER,
    COMMENT,
    INNER_NEWLINE,
    LINE_BREAK,
    NEWLINE,
    OPERATOR,
    SLASH_COMMENT,
    SLASH_COMMENTS,
    SPACE,
    SPECIAL,
    STRING,
    WORD,
    Token,
    quoted,
    scan,
    token_pattern,
)

_KEYWORDS = """async await break case catch class const continue debugger default delete do else export extends false
finally for function if import in instanceof let new null of return static super switch this throw true try typeof
undefined var void while with yield"""
_BEFORE_VALUE = frozenset("await case default delete do else in instanceof of return throw typeof void yield".split())
_SHORT_RETURNS = ("r", "re", "ret")  # A typed line must lex like its expansion.
_CONDITION_TOKENS = 100
_WORD = r"(?:[^\W\d]|\$)[\w$\u0300-\u036f]*"
_PATTERN = token_pattern(
    comment=SLASH_COMMENT + r"|(?:\A#!|<!--)[^\r\n]*",
    string=quoted('"') + "|" + quoted("'"),
    number=C_NUMBER,
    word=_WORD,
    special=r"[`/]|<(?=[^\W\d]|>)",
    operator=r"\.\.\.|=>|\?\.(?!\d)|\+\+|--|[=!]==|(?:\*\*|&&|\|\||\?\?|<<|>>>?)=?|[-+*%&|^<>=!]=",
)
# The bounds keep a long line full of slashes linear.
_REGEX = re.compile(r"/(?:[^/\\\[\r\n]|\\[^\r\n]|\[(?:[^\]\\\r\n]|\\[^\r\n]){0,1000}+\]){1,2000}+/[a-z]*")
_TEMPLATE_STOPS = re.compile(r"\\[\s\S]|\$\{|`")
_IN_FIELD = re.compile(
    rf"(?P<string>`)|[{{}}]|{quoted(chr(34))}|{quoted(chr(39))}|{SLASH_COMMENT}|(?<=[(,=:])\s?{_REGEX.pattern}"
)
_IN_TAG = re.compile(r"""/>|[>/]|"[^"]*"?|'[^']*'?""")
_TEXT = re.compile(rf"([^\S\r\n]+)|({LINE_BREAK})|([^<>{{}}\r\n]+)")
_TEXT_KINDS = {1: SPACE, 2: INNER_NEWLINE, 3: STRING}


def _ends_condition(tokens: list[Token]) -> bool:
    """Whether the last closing parenthesis is that of an `if`, `while` or `for` on this line."""
    depth, is_past = 0, False
    for kind, text in reversed(tokens[-_CONDITION_TOKENS:]):
        if kind in (NEWLINE, INNER_NEWLINE):
            break
        if kind not in (SPACE, COMMENT):
            if is_past:
                return text in ("if", "while", "for")
            depth += (text == ")") - (text == "(")
            is_past = depth == 0
    return False


def _expects_value(tokens: list[Token]) -> bool:
    """Whether a `/` or `<` here starts a value. Only this line counts, so lexing can start at any line."""
    if len(tokens) > 1 and tokens[-1][0] == SPACE and tokens[-2][1] in _SHORT_RETURNS:
        previous = [token for token in tokens[-4:-2] if token[0] != SPACE][-1:]
        return all(kind in (NEWLINE, INNER_NEWLINE) or text in (";", ")", "{") for kind, text in previous)
    for kind, text in reversed(tokens):
        if kind not in (SPACE, COMMENT):
            if kind == OPERATOR:
                return _ends_condition(tokens) if text == ")" else text not in ("]", "}", "++", "--")
            return text in _BEFORE_VALUE if kind == WORD else kind in (NEWLINE, INNER_NEWLINE)
    return True


def _special(text: str, start: int, tokens: list[Token]) -> Token:
    if text[start] == "`":
        return STRING, text[start : string_end(text, start + 1, "`", lambda _: _TEMPLATE_STOPS)]
    if text[start] == "/" and _expects_value(tokens) and (regex := _REGEX.match(text, start)):
        return STRING, regex[0]
    return OPERATOR, "/=" if text.startswith("/=", start) else text[start]


def _jsx_token(text: str, start: int, tokens: list[Token], stack: list[str]) -> Token:
    """The next token of an element. The stack holds `<` and `</` in tags, `>` among children and `{` in code."""
    state = stack[-1]
    if state == ">":
        if match := _TEXT.match(text, start):
            return _TEXT_KINDS[match.lastindex or 0], match[0]
        found = "</" if text.startswith("</", start) else text[start]
        if found in ">}":  # Never legal in JSX text, so this was no element.
            stack.clear()
        elif found == "</":
            stack[-1] = found
        else:
            stack.append(found)
        return OPERATOR, found
    if state != "{" and not text.startswith(("//", "/*"), start) and (match := _IN_TAG.match(text, start)):
        if match[0] == ">" and state == "<":
            stack[-1] = ">"
        elif match[0] in (">", "/>"):
            stack.pop()
        return STRING if match[0][0] in "'\"" else OPERATOR, match[0]
    match = _PATTERN.match(text, start)
    assert match and match.lastindex
    kind, found = _special(text, start, tokens) if match.lastindex == SPECIAL else (match.lastindex, match[0])
    if found == "{" or (found == "<" and match.lastindex == SPECIAL and _expects_value(tokens)):
        stack.append(found)
    elif found == "}" and state == "{":
        stack.pop()
    elif state != "{" and found in (";", "(", ")", "}"):
        stack.clear()
    return INNER_NEWLINE if kind == NEWLINE else kind, found


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    while match := scan(_PATTERN, text, position, tokens):
        stack = ["<"] if match[0] == "<" and _expects_value(tokens) else []
        tokens.append(_special(text, match.start(), tokens))
        position = match.start() + len(tokens[-1][1])
        while stack and position < len(text):
            tokens.append(_jsx_token(text, position, tokens, stack))
            position += len(tokens[-1][1])
    return tokens


def fields(string: str) -> list[tuple[int, int]]:
    spans, position = [], 1
    while string.startswith("`") and (match := _TEMPLATE_STOPS.search(string, position)):
        position = match.end()
        if match[0] == "${":
            position = field_end(string, position, _IN_FIELD, lambda _: _TEMPLATE_STOPS)
            spans.append((match.end(), position))
    return spans


_GRAMMAR = Grammar(
    soft_keywords="get set as from using",
    classes={
        "LITERAL": "NUMBER STRING null true false this undefined",
        "ATOM": "NAME LITERAL super",
        "VALUE": "ATOM GROUP ++ --",
        "PREFIX": "new typeof void delete await yield function class async ! ~",
        "FIRST": "VALUE PREFIX import + - <",  # What can start a value.
        "INFIX": "/ % ** & | ^ && || ?? << >> >>> > <= >= == != === !== ? in instanceof of",
        "ASSIGN": "= += -= *= /= %= **= &= |= ^= <<= >>= >>>= &&= ||= ??=",
        "DECLARER": "const let var",
        "STATEMENT": "if for while do switch try return throw break continue debugger with case",
        "START": "TOP GAP { {} ;",
    },
    carried="; , } . ?. = && || ?",
    rewrites={
        """
        # Any keyword can name a property or a method, and some can name a variable.
        '#' [NAME KEYWORD] | (?<=['.' '?.' as]) KEYWORD | (?<=['{' ',' GAP]) KEYWORD (?=[':' as])
        (?<=[START ',' async '*']) (?![if for while switch catch function]) KEYWORD (?='(' [^'(' ')']* ')' '{')
        (?<=[static get set]) KEYWORD (?='(') | default (?=[',' '}']) | (?<![NAME CLOSER GAP]) of
        (?<=function) async | async (?![NAME KEYWORD '(' '[' '*' '#' STRING])
        """: "WORD",
        "(?<=[START ',' static]) [get set] (?=[NAME STRING] | '[' .* ']' '(' .* '{')": "ACCESSOR",
        "(?<=[START '(' await]) using (?=NAME)": "const",
        "(?<=['{' ',' GAP]) [NAME STRING] as [NAME STRING] | '*' as NAME | (?<=export) '*'": "WORD",
        "from STRING with?": "SOURCE",
    },
    unchecked="""
        # JSX: tags, text beside code, and attributes.
        ['</' '/>'] | ([^NAME NUMBER KEYWORD ')' ']'] | [return default yield]) '<'
        GAP '>' | STRING '{' | '}' STRING
        GAP [NAME KEYWORD '-' ':']+ ('=' STRING | '=' '{' .* '}')? '>' [END STRING '{']
        GAP ([NAME KEYWORD '-' ':']+ ('=' STRING | '=' '{' .* '}') [NAME KEYWORD] | [class for] '=' [STRING '{'])
    """,
    impossible="""
        # Two operands in a row. A string after a name may be a tagged template.
        [ATOM '[]'] [ATOM PREFIX DECLARER STATEMENT] (?<!STRING)
        [NAME '[]'] '()' [ATOM PREFIX DECLARER STATEMENT] (?<!STRING)
        LITERAL ['{}' '()'] (?<!STRING '()') (?<!new this '()')
        [NUMBER null true false this] STRING
        [^class extends '.' GAP] NAME '{}'
        [TOP ASSIGN INFIX else return '(' ':'] NAME '()' '{}'
        ['(' '['] .* ',' NAME '()' '{}'
        # An operator without its operands.
        [INFIX ASSIGN typeof void delete await throw case extends '=>' '...' '+' '-' '!' '~' '<'] [^FIRST LAST]
        [^VALUE GAP] [INFIX ASSIGN '.' '?.' '=>'] (?<![import new] '.')
        [^VALUE GAP '[' ','] ','
        '.' [^NAME LAST]
        [OPENER ',' ':' '*'] [';' ':'] END
        ':' [')' ']' ',' ':']
        LITERAL [ASSIGN '=>' '++' '--']
        [void typeof delete new '!'] NAME ASSIGN
        [null true false undefined] ['.' '[]']
        # A statement's keyword in the wrong place.
        [^START ':' '()' else do] STATEMENT
        [^START ':' '()' else do '(' export] DECLARER
        [^START] [else catch finally export]
        [^START ':' export] default
        [^START] static
        [^VALUE GAP class] extends
        [^class] NAME extends (?<!GAP . .)
        START [^import export START] [^START]* SOURCE
        [^for await GAP] / '(' (DECLARER | .* ';')
        [^for await GAP] / OPENER [^for]* of
        '[' .* ';'
        for / '(' [^';' in of]* ')'
        # What must follow a keyword.
        [if while switch with] [^'()']
        for [^'()' await]
        catch [^'()' '{}' END]
        [try finally] [^'{}' END]
        [switch catch] '()' [^'{}' LAST]
        [if while for] '()' [INFIX ASSIGN CLOSER ',' '.' ':' '=>']
        do '()' | [new else] / '(' ')'
        [else do] [^FIRST STATEMENT var LAST]
        [return yield] [^FIRST LAST CLOSER ';' '*' ',']
        [break continue debugger] NAME? [^NAME END ';' '}']
        DECLARER [^NAME '[]' '{}' END]
        DECLARER NAME [^'=' ',' ';' '}' in of END]
        const NAME [',' ';']
        function (?! '*'? NAME? ('()' ['{}' LAST] | END))
        class (?! NAME? ['{}' extends END])
        new [^NAME this class function '()' '.' END]
        async (?! function | '*' | [NAME STRING '[]']? '()' | NAME '=>')
        static (?! [async ACCESSOR '*' '{}' '[]' STRING] | NAME ['()' '=' ';' END])
        ACCESSOR (?! [NAME STRING '[]'] '()')
        super [^'()' '[]' '.' END]
        import [^NAME STRING '{}' '()' '.' END]
        import NAME [^SOURCE ',' END]
        export [^DECLARER NAME default function class async '{}' END]
        export NAME [^SOURCE ',' END]
        [^export] default [^':']
        # A label without its colon, and a colon without a label.
        case [^':']* (VALUE END | ';')
        [TOP ';' '{}'] [^case '?' ':' START ','] [^case '?' ':' START ',']+ ':' END
        [DECLARER return throw] [^case '?' ';']* ':' END
        ['{' GAP] [NAME '.' '[]' this]+ ASSIGN [^case '?' ';' ',']* ':' END
        '{' [NAME '.' '[]' '()' this]* '()' ':' END
    """,
    impossible_across="""
        # A name where the keyword of a block belongs.
        '}' NAME ('(' .* ')')? '{' END
        START NAME '(' NAME? [INFIX LITERAL typeof '.' '!' '<'] ([^'(' ')'] | '(' [^'(' ')']* ')')* ')' '{'
    """,
)

JAVASCRIPT = Language(
    name="javascript",
    aliases=("js", "jsx", "javascriptreact", "javascript.jsx", "node", "ojs"),
    extensions=(".js", ".jsx", ".mjs", ".cjs"),
    keywords=frozenset(_KEYWORDS.split()),
    word=re.compile(_WORD),
    lex=lex,
    texts=(
        SLASH_COMMENTS,
        r"/(?:(?<=[(,=:\[!]/)|(?<=[(,=:&|?] /))(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,80}+\]){1,200}+/",  # A regex.
        r""">(?<=[\w"}]>)[^<>{}=;`]{1,400}+(?=</)""",  # The text of an element.
        *(quoted(quote, quote == "`") for quote in "`\"'"),
    ),
    indent="  ",
    grammar=_GRAMMAR,
    fields=fields,
    endings=(";", ":", "{"),
    declarers=frozenset("const let var function class".split()),
    assignments=("=",),
    has_markup=True,
    vendored_path=re.compile(
        r"(?i)(?:^|/)(?:(?:jquery(?:[.-]ui)?|modernizr|mathjax|html5shiv)(?:[.-]\d[\d.]*)?"
        r"|(?:bootstrap|angular|react|vue|d3|lodash|underscore|backbone|moment)[.-]v?\d[\d.]*)\.js$"
    ),
    generated_path=re.compile(r"(?i)(?:^|/)dist/.*\.[cm]?js$|(?:_pb|[.-]bundle|\.generated)\.js$"),
    minified_path=re.compile(r"(?i)[.-]min\.[cm]?js$"),
    library_banner=re.compile(r"\s*/\*(?:!|\*?[\s*]*@(?:license|preserve))[\s\S]{0,160}?\bv?\d+\.\d+\.\d+"),
    is_bundled=lambda code: "\n/******/" in code[:2000] or "\n//# sourceMappingURL=" in code,
)
