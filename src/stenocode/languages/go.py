"""Go."""

import re

from stenocode.languages.definition import Language
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import C_NUMBER, SLASH_COMMENT, SLASH_COMMENTS, lexer, quoted, token_pattern

_KEYWORDS = """break case chan const continue default defer else fallthrough for func go goto if import interface map
package range return select struct switch type var"""
# Names by the specification, but nobody gives them another meaning, and they shape a line as keywords do.
_PREDECLARED = "nil true false bool byte error int string any"
_WORD = r"[^\W\d]\w*"
_STRINGS = "`[^`]*+`?", quoted('"'), quoted("'")
_PATTERN = token_pattern(
    comment=SLASH_COMMENT,
    string="|".join(_STRINGS),
    number=C_NUMBER,
    word=_WORD,
    special="(?!)",
    operator=r"\.\.\.|<-|\+\+|--|&&|\|\||(?:<<|>>|&\^)=?|[-+*/%&|^<>=!:]=",
)

# The first cell of a line that gofmt aligns with its neighbours: a key, a field's name, or a name in `const (`.
_CELL = re.compile(
    r"""(?P<indent>\s*+)(?:(?P<key>(?:[\w.]++|"[^"]*+"):) ++(?!=)"""
    rf"""|(?!(?:{"|".join(_KEYWORDS.split())})\b)\w++ ++(?:(?P<constant>)(?==)|(?P<field>)(?=[\w*\[])(?!.*,$)))"""
    r"(?!.*[({]$)"  # A value over several lines ends the run.
)


def _alignment(line: str, above: str, below: str, brackets: str) -> tuple[int, int] | None:
    own = _CELL.match(line)
    if not own or (own.lastgroup == "constant" and not brackets.endswith("(")):
        return None
    for other in map(_CELL.match, (above, below)):
        if other and (other["indent"], other.lastgroup) == (own["indent"], own.lastgroup):
            return own.end() - 1, max(other.end() - own.end(), 0)
    return None


_GRAMMAR = Grammar(
    soft_keywords=_PREDECLARED,
    classes={
        "LITERAL": "NUMBER STRING",
        "VALUE": "NAME LITERAL GROUP",
        "COMPOSITE": "func map chan struct interface",
        "FIRST": "NAME LITERAL () [] COMPOSITE + - ! ^ * & <- ~",  # What can start a value or a type.
        "INFIX": "/ % | << >> &^ && || < > <= >= == !=",
        "ASSIGN": "= := += -= *= /= %= &= |= ^= <<= >>= &^=",
        "STATEMENT": "for switch select return go defer goto break continue fallthrough var const case default",
        "START": "TOP GAP { ;",
    },
    carried=", . = := && || + - * == != < > <= >= | &",
    rewrites={"(?<='.') '(' type ')' | (?<=[import START '(']) '.' (?=STRING)": "WORD"},
    impossible="""
        # Operands in a row, unless they are a name and its type, or a field and its tag.
        LITERAL [NAME LITERAL COMPOSITE '()' '{}'] (?<![NAME LITERAL] '{}')
        NAME NUMBER | NAME NAME NAME
        [ASSIGN INFIX return go defer if for switch range case '!' '+' '-'] NAME [NAME STRING]
        TOP NAME [NAME STRING]
        NAME NAME ['()' ':=' '{}' INFIX] (?<![type func] . . .)
        [TOP GAP '{'] ([NAME ',' '.']+ ASSIGN)? NAME ('.' NAME)* '()' '{}'
        # An operator without its operands.
        [INFIX ASSIGN '+' '-' '!' '&' '^'] [^FIRST LAST range]
        [^VALUE GAP] [INFIX ASSIGN '.' '++' '--']
        [^VALUE GAP '...'] ','
        '.' [^NAME '()' LAST]
        LITERAL [ASSIGN '++' '--' '.']
        ['++' '--'] [^END ';' '}' '{}']
        # A line break after a value ends the statement, which it cannot do in a call or an index.
        [NAME '()' '[]' '{}'] / ['(' '['] .* [VALUE '...'] END
        # A statement's keyword in the wrong place.
        [^START ':'] STATEMENT
        [^START ':' else] if
        [^START ':'] type
        [^START] [import package]
        [^'{}'] else
        [^for ASSIGN] range
        [NAME '()' '[]' '{}'] / ['(' '['] .* [STATEMENT if ':=']
        # What must follow a keyword.
        [if switch for] [^FIRST '{}' ';' range LAST]
        [if for switch select else] (?! .* '{}') .* [VALUE '++' '--' else for select switch] END
        [else] [^if '{}']
        [select struct interface] [^'{}']
        map [^'[]']
        chan [^FIRST]
        func [^NAME '()']
        [go defer range case] [^FIRST END]
        [go defer] [NAME '.']* NAME END
        return [^FIRST END ';' '}']
        [break continue] NAME? [^NAME END ';' '}']
        fallthrough [^END ';' '}']
        [goto package] (?! NAME [END ';' '}'])
        [var const type] [^NAME '()']
        [var type] NAME [END ':=' ';']
        import [^NAME STRING '()']
        default [^':']
        # A label without its colon, and a colon without a label.
        case [^':']* VALUE END
        GAP '{}' ':' END
        START [return var if for switch func go defer else] [^case default]* ':' END
        START [^case START] [^case default]* [ASSIGN else] [^case default]* ':' END
    """,
    impossible_across="'}' NAME '{' END",
)

_NAMES = """append cap clear close comparable complex copy delete float32 float64 imag init int8 int16 int32 int64 iota
len main make max min new panic print println real recover rune uint uint8 uint16 uint32 uint64 uintptr ctx err ok

atomic base64 binary bufio bytes cmp context errors exec filepath flag fmt fs hex http httptest io json log maps math
net os path rand reflect regexp runtime sha256 signal slices slog sort sql strconv strings sync syscall testing time tls
unicode unsafe url utf8

Errorf Fprint Fprintf Fprintln Print Printf Println Sprint Sprintf Stringer String Error As Is Join New Unwrap Atoi
FormatInt Itoa ParseBool ParseFloat ParseInt ParseUint Quote Builder Buffer Bytes Compare Contains ContainsFunc Count
Cut Equal EqualFold Fields HasPrefix HasSuffix Index IndexByte LastIndex Len Repeat Replace ReplaceAll Reset Split
SplitN ToLower ToUpper Trim TrimPrefix TrimSpace TrimSuffix Clone Keys Slice Sort SortFunc Strings Values

Close Closer Copy Discard EOF Flush NewBuffer NewReader NewScanner NewWriter Read ReadAll ReadCloser Reader Scan Text
Write WriteByte WriteString Writer Abs Args Base Command Create Dir ErrNotExist Exit Ext File Getenv IsDir IsNotExist
MkdirAll Name Open OpenFile ReadDir ReadFile Remove RemoveAll Stat Stderr Stdin Stdout WriteFile

Background Canceled Context Done Err TODO Value WithCancel WithTimeout WithValue Add Do Load Lock Mutex Once RLock
RUnlock RWMutex Store Unlock Wait WaitGroup After Before Duration Format Hour IsZero Millisecond Minute NewTicker Now
Parse Second Since Sleep Stop Sub Time Unix UTC

Addr Body Client Conn Get Handle HandleFunc Handler HandlerFunc Header Host Listen ListenAndServe Method MethodGet
MethodPost NewRecorder NewRequest NewRequestWithContext NewServer Path Query Request Response ResponseWriter ServeHTTP
Server Set StatusBadRequest StatusCode StatusInternalServerError StatusNotFound StatusOK URL WriteHeader Decode Encode
EncodeToString Marshal MarshalJSON NewDecoder NewEncoder RawMessage Unmarshal UnmarshalJSON DeepEqual Elem Interface
Kind Type TypeOf ValueOf FindStringSubmatch MatchString MustCompile

Cleanup Fatal Fatalf Helper Log Logf Parallel Run Setenv Skip TempDir assert require Empty False Nil NoError NotNil True
"""

DEFINED = [
    Language(
        name="go",
        title="Go",
        aliases=("golang", "gophernotes", "gonb"),
        extensions=(".go",),
        keywords=frozenset(f"{_KEYWORDS} {_PREDECLARED}".split()),
        standard_names=frozenset(_NAMES.split()),
        word=re.compile(_WORD),
        lex=lexer(_PATTERN),
        texts=(SLASH_COMMENTS, *_STRINGS),
        indent="\t",
        alignment=_alignment,
        grammar=_GRAMMAR,
        endings=(":", "{"),
        declarers=frozenset("var const type func package".split()),
        assignments=(":=", "="),
        function_word="func",
        bare_headers=frozenset(("if", "for", "switch")),
        breaks_in_brackets=True,
        telltale=re.compile(r":=|\bfunc |\b(?:const|var) \(|\[\]byte|\b(?:if|switch) [^(\n].*\{\n"),
        secret_arguments={
            r"aes\.NewCipher|\.SignedString|\.GenerateFromPassword|\.NewCookieStore|gin\.BasicAuth": 0,
            r"hmac\.New|\.CompareHashAndPassword|\.NewStaticCredentials\w*|neo4j\.BasicAuth": 1,
            r"(?:^l|[lL]dap\w*|[cC]onn)\.Bind": 1,
            r"smtp\.PlainAuth": 2,
            r"mail\.NewDialer": 3,
        },
        installed_folders=("Godeps/_workspace", r"pkg/mod/(?:cache|[\w-]+\.[\w.]+)"),
        manifests=(r"go\.mod", r"modules\.txt"),
        generated_path=re.compile(
            r"(?:\.pb(?:\.gw)?|[._]gen|_generated)\.go$|(?:^|/)(?:zz_generated[\w.]*|bindata)\.go$"
        ),
    )
]
