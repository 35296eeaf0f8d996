"""TypeScript, with and without JSX: `<Foo>bar` starts an element in one and is a cast in the other."""

import re
from dataclasses import replace

from stenocode.languages import javascript
from stenocode.languages.definition import NEVER
from stenocode.languages.ecmascript import Lexer
from stenocode.languages.javascript import JAVASCRIPT

# All of them may also be names.
_KEYWORDS = """abstract any as boolean declare enum implements interface keyof namespace never number private protected
public readonly satisfies string type unknown"""
_UNTYPED = JAVASCRIPT.grammar

_GRAMMAR = replace(
    _UNTYPED,
    soft_keywords=f"{_UNTYPED.soft_keywords} {_KEYWORDS} accessor asserts global infer is module override unique out",
    classes={
        **_UNTYPED.classes,
        "VALUE": "ATOM GROUP ++ -- >",
        "INFIX": "/ % ** & | ^ && || ?? << <= >= == != === !== ? in instanceof of",
        "MODIFIER": "abstract accessor declare override private protected public readonly keyof infer unique asserts",
    },
    # They turn what TypeScript adds into JavaScript of the same outline.
    rewrites={
        """
        # Assertions and optional members.
        (?<=[NAME LITERAL ')' ']']) '!' (?=[^NAME '!'] | as) | ['+' '-']? '?' (?=[':' ',' ')' ']' ';'])
        (?<=[^'.' '?.']) MODIFIER (?![as in of instanceof]) (?=[NAME KEYWORD '#' STRING])
        (?<=[START ',' ':' '|' '(' '<' '=' static extends]) MODIFIER (?=['[' '*' '{'])
        (?<=[import export]) type (?=['{' '*'])
        (?<=[import '{' ',' GAP]) type (?!as) (?=[NAME default] [^'=' '<' STRING])
        const (?=enum NAME) | (?<=['<' ',']) [const in] (?=NAME) | (?<=['=' ':' ',' '(' '<' '?' '=>']) ['|' '&']
        """: "",
        "(?<=[START export default]) ([interface enum namespace module] (?=NAME) | module (?=STRING))": "TYPED",
        "(?<=[START export]) type (?=NAME ['=' '<'])": "let",
        """
        # Keywords as types, and as the names of members.
        (?<=as) const | void (?![NAME KEYWORD NUMBER '(']) | (?<=[START ',' ':' '=' '|' '(']) new (?=['(' '<'])
        (?<=[START ',' async]) (?![return if while for switch]) KEYWORD (?='(' (NAME ':' | ')' ':' | END) | '<')
        (?<=';') KEYWORD (?=':') | (?<=',') KEYWORD (?='=') | return (?='(' ')' ':')
        (?<=['.' '?.']) KEYWORD | default (?='=')
        """: "WORD",
        "(?<=[NAME LITERAL CLOSER '>' GAP]) [as satisfies is] (?=[NAME KEYWORD LITERAL OPENER '-' END])": "|",
        **_UNTYPED.rewrites,
        "(?<=[NAME '>' GAP]) implements (?=[NAME END])": "extends",
    },
    unchecked=f"""{_UNTYPED.unchecked}
        # Decorators, and modules as they were before ECMAScript had them.
        '@' | export ['=' import as] | import NAME '=' | TYPED STRING | global '{{'
    """,
    impossible=javascript.IMPOSSIBLE_WITH_TYPES_TOO
    + """
        [TOP ASSIGN else return '&&' '||'] NAME '{}'
        [^'|' '&' ':' '=>'] LITERAL ['{}' '()' ASSIGN '=>' '++' '--'] (?<!STRING ['()' '=']) (?<!new this '()')
        [void delete new '!'] NAME ASSIGN
        [return throw] [^case '?' ';']* ':' END
        [TOP ';' '{}'] [NAME '.']* [if for while catch '.'] [^case '?' ':' START ',']+ ':' END
        [TOP ASSIGN else return] NAME '()' '{}'
        DECLARER NAME [^'=' ',' ';' '}' ':' '<' in of END]
        function (?! '*'? NAME? ['()' '<' END])
        class (?! NAME? ['{}' '<' extends END])
        TYPED (?! NAME ['{}' '<' '.' extends END])
        async (?! function | '*' | [NAME STRING '[]']? ['()' '<'] | NAME '=>')
        static [^async ACCESSOR '*' '{}' '[]' STRING NAME]
        export [^DECLARER NAME TYPED default function class async '{}' END]
    """,
)

_NAMES = """accessor asserts bigint global infer is object override symbol unique ArrayLike AsyncIterable Awaited
Capitalize ConstructorParameters Exclude Extract InstanceType Iterable IterableIterator Iterator NonNullable Omit
Parameters Partial Pick PromiseLike PropertyKey Readonly ReadonlyArray ReadonlyMap ReadonlySet Record Required
ReturnType AbortSignal Element Event HTMLButtonElement HTMLDivElement HTMLElement HTMLInputElement KeyboardEvent
MouseEvent Node NodeJS RequestInit"""
_REACT_NAMES = """React ChangeEvent Component ComponentProps CSSProperties FC FormEvent Fragment JSX PropsWithChildren
ReactElement ReactNode RefObject children createContext current forwardRef key memo props ref useCallback useContext
useEffect useId useLayoutEffect useMemo useReducer useRef useState button div form img input label li span ul disabled
onBlur onChange onClick onKeyDown onSubmit placeholder title"""

_PLAIN, _WITH_JSX = Lexer(has_markup=False, has_types=True), Lexer(has_markup=True, has_types=True)
_RESERVED = JAVASCRIPT.keywords | frozenset(_KEYWORDS.split())

TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    title="TypeScript",
    aliases=("ts", "deno", "tslab"),
    extensions=(".ts", ".mts", ".cts"),
    interpreter=re.compile(r"(?:npx )?(?:deno|bun|tsx|ts-node[\w-]*+)(?!\S)"),
    keywords=_RESERVED,
    standard_names=JAVASCRIPT.standard_names.union(_NAMES.split()) - _RESERVED,
    lex=_PLAIN.lex,
    fields=_PLAIN.fields,
    texts=tuple(each for each in JAVASCRIPT.texts if each != javascript.ELEMENT_TEXT),
    grammar=_GRAMMAR,
    declarers=JAVASCRIPT.declarers | {"interface", "enum", "namespace"},
    has_markup=False,
    telltale=NEVER,  # As JavaScript, its fragments are read well enough.
    impostor=re.compile(r"\s*+<(?:\?xml|!DOCTYPE TS)"),  # Qt's translations.
    vendored_path=re.compile(r"(?:^|/)typings/(?:globals|modules|main|browser)/"),
    generated_path=re.compile(
        r"(?i)(?:^|/)(?:dist/.*\.d\.[cm]?ts|next-env\.d\.ts)$|(?:[._]pb|\.gen|\.generated|\.ngfactory)(?:\.d)?\.tsx?$"
    ),
)

DEFINED = [
    TYPESCRIPT,
    replace(
        TYPESCRIPT,
        name="typescriptreact",
        dialect_of="typescript",
        aliases=("tsx", "typescript.tsx"),
        extensions=(".tsx",),
        interpreter=NEVER,
        standard_names=TYPESCRIPT.standard_names.union(_REACT_NAMES.split()),
        lex=_WITH_JSX.lex,
        fields=_WITH_JSX.fields,
        texts=JAVASCRIPT.texts,
        has_markup=True,
    ),
]
