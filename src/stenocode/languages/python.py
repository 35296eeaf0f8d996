"""Python."""

import keyword
import re

from stenocode.languages import f_strings
from stenocode.languages.definition import ALWAYS, Language
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import C_NUMBER, HASH_COMMENTS, STRING, Token, scan, token_pattern

_WORD = r"[^\W\d][\w\u0300-\u036f]*"
_PATTERN = token_pattern(
    comment=r"#[^\r\n]*",
    string=rf"[rRbBuU]{{0,2}}(?:{'|'.join(f_strings.STRINGS)})",
    number=C_NUMBER,
    word=rf"(?!{f_strings.OPENING}){_WORD}",
    special=f_strings.OPENING,
    operator=r"\.\.\.|->|(?:\*\*|//|<<|>>)=?|[-+*/%&|^@<>=!:]=",
)


def lex(text: str) -> list[Token]:
    tokens: list[Token] = []
    position = 0
    while match := scan(_PATTERN, text, position, tokens):
        position = f_strings.read(text, match)[0]
        tokens.append((STRING, text[match.start() : position]))
    return tokens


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

_NAMES = """
self cls args kwargs abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile
complex delattr dict dir divmod enumerate eval exec filter float format frozenset getattr globals hasattr hash hex id
input int isinstance issubclass iter len list locals map max memoryview min next object oct open ord pow print property
range repr reversed round set setattr slice sorted staticmethod str sum super tuple type vars zip match case Ellipsis
NotImplemented

ArithmeticError AssertionError AttributeError BaseException BlockingIOError BrokenPipeError ConnectionError
ConnectionRefusedError ConnectionResetError DeprecationWarning EOFError Exception ExceptionGroup FileExistsError
FileNotFoundError FutureWarning GeneratorExit ImportError IndexError IOError IsADirectoryError KeyboardInterrupt
KeyError LookupError MemoryError ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError
OverflowError PermissionError RecursionError RuntimeError RuntimeWarning StopAsyncIteration StopIteration SyntaxError
SystemExit TimeoutError TypeError UnicodeDecodeError UnicodeEncodeError UnicodeError UserWarning ValueError Warning
ZeroDivisionError

__all__ __bool__ __call__ __class__ __contains__ __dict__ __doc__ __enter__ __eq__ __exit__ __file__ __future__
__getattr__ __getitem__ __hash__ __init__ __iter__ __len__ __lt__ __name__ __new__ __next__ __post_init__ __repr__
__setattr__ __setitem__ __slots__ __str__ __version__

capitalize casefold count decode encode endswith find index isalnum isalpha isdigit islower isspace isupper join ljust
lower lstrip partition removeprefix removesuffix replace rfind rjust rpartition rsplit rstrip split splitlines
startswith strip title upper zfill add append clear copy difference discard extend fromkeys get insert intersection
issubset items keys pop popitem popleft remove reverse setdefault sort union update values close flush read readline
readlines seek write writelines default encoding errors key sep

pathlib Path exists exist_ok expanduser glob is_dir is_file iterdir mkdir name parent parents read_bytes read_text
relative_to rename resolve rglob stat stem suffix unlink with_suffix write_bytes write_text os abspath basename dirname
environ getcwd getenv isdir isfile listdir makedirs path splitext walk sys argv exit platform stderr stdin stdout shutil
rmtree tempfile NamedTemporaryFile TemporaryDirectory subprocess Popen PIPE check_output returncode run io BytesIO
StringIO

abc ABC abstractmethod argparse ArgumentParser add_argument parse_args asyncio create_task gather base64 collections
Counter OrderedDict defaultdict deque namedtuple contextlib contextmanager suppress csv dataclasses asdict dataclass
default_factory field datetime date isoformat now strftime strptime timedelta timezone decimal Decimal deepcopy enum
Enum auto functools cache cached_property lru_cache partial reduce wraps hashlib hexdigest sha256 importlib inspect
itertools chain combinations groupby islice product json dump dumps load loads logging basicConfig critical debug error
exception getLogger info logger warning math ceil floor sqrt operator itemgetter pickle queue Queue random choice
randint shuffle re escape findall finditer fullmatch group groups search sub socket threading Event Lock Thread time
monotonic perf_counter sleep traceback urllib urlparse uuid uuid4 warnings warn

typing annotations Annotated Any AsyncIterator Awaitable Callable ClassVar Dict Final Generator Generic Iterable
Iterator List Literal Mapping NamedTuple Optional Protocol Self Sequence Set Tuple Type TYPE_CHECKING TypeAlias
TypedDict TypeVar Union cast overload

unittest TestCase assertAlmostEqual assertEqual assertFalse assertGreater assertIn assertIs assertIsInstance
assertIsNone assertIsNotNone assertLess assertNotEqual assertNotIn assertRaises assertTrue setUp setUpClass tearDown
mock MagicMock Mock assert_called_once assert_called_once_with assert_called_with assert_not_called call_count patch
return_value side_effect pytest fixture mark monkeypatch parametrize raises tmp_path
"""

PYTHON = Language(
    name="python",
    title="Python",
    aliases=("python2", "python3", "ipython", "ipython3", "pyodide"),
    extensions=(".py", ".pyi", ".pyw"),
    interpreter=re.compile(r"(?:i?python|pypy)[\d.]*+(?!\S)|(?:uv|pipx|poetry) run (?:-|python|\s*$)"),
    keywords=frozenset(keyword.kwlist),
    standard_names=frozenset(_NAMES.split()),
    word=re.compile(_WORD),
    lex=lex,
    texts=(HASH_COMMENTS, *f_strings.STRINGS),
    indent="    ",
    block_words=frozenset("if elif else for while with try except finally def class async match case".split()),
    last_words=("return", "raise", "pass", "break", "continue"),
    grammar=_GRAMMAR,
    fields=f_strings.fields,
    endings=(":",),
    declarers=frozenset("def class as for lambda".split()),
    assignments=("=", ":="),
    has_bare_tuples=True,
    has_shell_lines=True,
    function_word="def",
    telltale=ALWAYS,
    installed_folders=("(?:site|dist)-packages", "__pypackages__", r"\.venv", r"\.[tn]ox", r"\.eggs"),
    manifests=(r".*\.(?:dist|egg)-info", r"setup\.py", r"pyproject\.toml"),
    vendored_path=re.compile(r"(?i)(?:^|/)(?:get-pip|ez_setup|versioneer)\.py$"),
    generated_path=re.compile(r"(?i)_pb2(?:_grpc)?\.pyi?$"),
)
DEFINED = [PYTHON]
