"""JavaScript, with JSX."""

import re

from stenocode.languages.definition import ALWAYS, Language
from stenocode.languages.ecmascript import NAME, Lexer
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import SLASH_COMMENTS, quoted

_KEYWORDS = """async await break case catch class const continue debugger default delete do else export extends false
finally for function if import in instanceof let new null of return static super switch this throw true try typeof
undefined var void while with yield"""
_LEXER = Lexer(has_markup=True, has_types=False)
ELEMENT_TEXT = r""">(?<=[\w"}]>)[^<>{}=;`]{1,400}+(?=</)"""

IMPOSSIBLE_WITH_TYPES_TOO = """
    # Two operands in a row. A string after a name may be a tagged template.
    [ATOM '[]'] [ATOM PREFIX DECLARER STATEMENT] (?<!STRING)
    [NAME '[]'] '()' [ATOM PREFIX DECLARER STATEMENT] (?<!STRING)
    [NUMBER null true false this] STRING
    ['(' '['] .* ',' NAME '()' '{}'
    # An operator without its operands.
    [INFIX ASSIGN typeof void delete await throw case extends '=>' '...' '+' '-' '!' '~' '<'] [^FIRST LAST]
    [^VALUE GAP] [INFIX ASSIGN '.' '?.' '=>'] (?<![import new] '.')
    [^VALUE GAP '[' ','] ','
    '.' [^NAME LAST]
    [OPENER ',' ':' '*'] [';' ':'] END
    ':' [')' ']' ',' ':']
    [null true false undefined] ['.' '[]']
    # A statement's keyword in the wrong place.
    [^START ':' '()' else do] STATEMENT
    [^START ':' '()' else do '(' export] DECLARER
    [^START] [else catch finally export]
    [^START ':' export] default
    [^START] static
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
    const NAME [',' ';']
    new [^NAME this class function '()' '.' END]
    ACCESSOR (?! [NAME STRING '[]'] '()')
    super [^'()' '[]' '.' END]
    import [^NAME STRING '{}' '()' '.' END]
    import NAME [^SOURCE ',' END]
    export NAME [^SOURCE ',' END]
    [^export] default [^':']
    # A label without its colon, and a colon without a label.
    case [^':']* (VALUE END | ';')
    ['{' GAP] [NAME '.' '[]' this]+ ASSIGN [^case '?' ';' ',']* ':' END
"""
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
    impossible=IMPOSSIBLE_WITH_TYPES_TOO
    + """
        [^class extends '.' GAP] NAME '{}'
        [TOP ASSIGN INFIX else return '(' ':'] NAME '()' '{}'
        [^VALUE GAP class] extends
        [^class] NAME extends (?<!GAP . .)
        DECLARER NAME [^'=' ',' ';' '}' in of END]
        function (?! '*'? NAME? ('()' ['{}' LAST] | END))
        class (?! NAME? ['{}' extends END])
        async (?! function | '*' | [NAME STRING '[]']? '()' | NAME '=>')
        static (?! [async ACCESSOR '*' '{}' '[]' STRING] | NAME ['()' '=' ';' END])
        export [^DECLARER NAME default function class async '{}' END]
        LITERAL ['{}' '()'] (?<!STRING '()') (?<!new this '()')
        LITERAL [ASSIGN '=>' '++' '--']
        [void typeof delete new '!'] NAME ASSIGN
        [TOP ';' '{}'] [^case '?' ':' START ','] [^case '?' ':' START ',']+ ':' END
        [DECLARER return throw] [^case '?' ';']* ':' END
        '{' [NAME '.' '[]' '()' this]* '()' ':' END
    """,
    impossible_across="""
        # A name where the keyword of a block belongs.
        '}' NAME ('(' .* ')')? '{' END
        START NAME '(' NAME? [INFIX LITERAL typeof '.' '!' '<'] ([^'(' ')'] | '(' [^'(' ')']* ')')* ')' '{'
    """,
)

_NAMES = """
arguments as from get set constructor prototype globalThis Infinity NaN AbortController Array ArrayBuffer BigInt Blob
Boolean DataView Date Error Float32Array Float64Array FormData Function Headers Int32Array Intl JSON Map Math Number
Object Promise Proxy RangeError ReferenceError Reflect RegExp Request Response Set String Symbol SyntaxError TextDecoder
TextEncoder TypeError Uint8Array URL URLSearchParams WeakMap WeakSet clearInterval clearTimeout decodeURI
decodeURIComponent encodeURI encodeURIComponent fetch isFinite isNaN parseFloat parseInt performance queueMicrotask
setInterval setTimeout structuredClone

at concat entries every fill filter find findIndex findLast flat flatMap forEach includes indexOf isArray join keys
lastIndexOf length map pop push reduce reverse shift slice some sort splice unshift values charAt charCodeAt codePointAt
endsWith exec fromCharCode localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search split
startsWith substring test toLowerCase toString toUpperCase trim trimEnd trimStart

apply assign bind call create defineProperties defineProperty freeze fromEntries getOwnPropertyDescriptor
getOwnPropertyNames getPrototypeOf hasOwn hasOwnProperty setPrototypeOf valueOf add clear has size iterator
asyncIterator next done value all allSettled any race reject resolve then parse stringify cause code message name stack

abs ceil floor max min PI pow random round sign sqrt trunc isInteger MAX_SAFE_INTEGER toFixed getDate getFullYear
getHours getMinutes getMonth getTime now toISOString toJSON toLocaleDateString toLocaleString console debug error info
log table trace warn

window document addEventListener appendChild body classList className createElement currentTarget dataset dispatchEvent
event getAttribute getElementById getItem headers href innerHTML json localStorage location method navigator parentNode
preventDefault querySelector querySelectorAll removeChild removeEventListener requestAnimationFrame setAttribute setItem
signal status stopPropagation style target text textContent url

__dirname __filename Buffer EventEmitter exports global module process require alloc argv basename byteLength callback
close createHash createReadStream createServer createWriteStream crypto cwd destroy digest dirname emit end env err
execSync existsSync exit extname fs http https inspect isBuffer isDirectory listen mkdir mkdirSync nextTick off on once
os path pipe pipeline platform promises promisify randomBytes randomUUID Readable readdir readdirSync readFile
readFileSync relative removeAllListeners removeListener req res setHeader setImmediate spawn stat statSync statusCode
stderr stdin stdout stream Transform unlink util Writable write writeFile writeFileSync

after afterEach assert before beforeEach deepEqual deepStrictEqual describe equal expect ifError it notStrictEqual ok
rejects strictEqual throws toBe toEqual toThrow
"""

JAVASCRIPT = Language(
    name="javascript",
    title="JavaScript",
    aliases=("js", "jsx", "javascriptreact", "javascript.jsx", "node", "ojs"),
    extensions=(".js", ".jsx", ".mjs", ".cjs"),
    interpreter=re.compile(r"(?:node|nodejs|zx)(?!\S)"),
    keywords=frozenset(_KEYWORDS.split()),
    standard_names=frozenset(_NAMES.split()),
    word=re.compile(NAME),
    lex=_LEXER.lex,
    texts=(
        SLASH_COMMENTS,
        r"/(?:(?<=[(,=:\[!]/)|(?<=[(,=:&|?] /))(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,80}+\]){1,200}+/",  # A regex.
        ELEMENT_TEXT,
        *(quoted(quote, quote == "`") for quote in "`\"'"),
    ),
    indent="  ",
    grammar=_GRAMMAR,
    fields=_LEXER.fields,
    endings=(";", ":", "{"),
    declarers=frozenset("const let var function class".split()),
    assignments=("=",),
    has_markup=True,
    function_word="function",
    telltale=ALWAYS,
    installed_folders=("node_modules", "bower_components", "jspm_packages", r"\.yarn"),
    manifests=(r"(?:package|bower)\.json", r".*[.-]min\.(?:js|css)"),
    vendored_path=re.compile(
        r"(?i)(?:^|/)(?:(?:jquery(?:[.-]ui)?|modernizr|mathjax|html5shiv)(?:[.-]\d[\d.]*)?"
        r"|(?:bootstrap|angular|react|vue|d3|lodash|underscore|backbone|moment)[.-]v?\d[\d.]*)\.js$"
    ),
    generated_path=re.compile(r"(?i)(?:^|/)dist/.*\.[cm]?js$|(?:_pb|[.-]bundle|\.generated)\.js$"),
    minified_path=re.compile(r"(?i)[.-]min\.[cm]?js$"),
    library_banner=re.compile(r"\s*/\*(?:!|\*?[\s*]*@(?:license|preserve))[\s\S]{0,160}?\bv?\d+\.\d+\.\d+"),
    is_bundled=lambda code: "\n/******/" in code[:2000] or "\n//# sourceMappingURL=" in code,
)
DEFINED = [JAVASCRIPT]
