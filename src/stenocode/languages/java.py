"""Java."""

import re

from stenocode.languages.definition import Language
from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import C_NUMBER, SLASH_COMMENT, SLASH_COMMENTS, lexer, quoted, token_pattern

_KEYWORDS = """abstract assert boolean break byte case catch char class const continue default do double else enum
extends false final finally float for goto if implements import instanceof int interface long native new null package
private protected public return short static strictfp super switch synchronized this throw throws transient true try
var void volatile while"""
_PRIMITIVES = "boolean byte char double float int long short"
_WORD = r"(?:[^\W\d]|\$)[\w$\u0300-\u036f]*"
_STRINGS = quoted('"""', multiline=True), quoted('"'), quoted("'")
# `>>` stays two tokens, since it closes generics far more often than it shifts.
_PATTERN = token_pattern(
    comment=SLASH_COMMENT,
    string="|".join(_STRINGS),
    number=C_NUMBER,
    word=_WORD,
    special="(?!)",
    operator=r"\.\.\.|->|::|\+\+|--|&&|\|\||<<=?|[-+*/%&|^<>=!]=",
)

_GRAMMAR = Grammar(
    soft_keywords="record sealed non permits yield when module open requires exports opens uses provides",
    classes={
        "LITERAL": "NUMBER STRING null true false",
        "ATOM": "NAME LITERAL this super",
        "VALUE": "ATOM GROUP ++ --",
        "PRIMITIVE": _PRIMITIVES,
        "TYPE": "NAME PRIMITIVE void var",
        "FIRST": "VALUE new switch + - ! ~",  # What can start a value.
        "INFIX": "/ % | ^ && || << <= == != instanceof",
        "ASSIGN": "= += -= *= /= %= &= |= ^= <<=",
        "MODIFIER": "public protected private static final abstract native transient volatile strictfp",
        "KIND": "class interface enum",
        "STATEMENT": "if for while do try return throw break continue assert case",
        "START": "TOP GAP { {} ;",
    },
    carried="; , } . = && || +",
    rewrites={
        "'@' interface": "interface",
        "'@' NAME ('.' NAME)*": "ANNOTATION",
        "(NAME '.')* [NAME PRIMITIVE void] ('[' ']')* '.' class": "STRING",
        "(?<=NAME) '.' [this super] (?!'(')": "",
        "(?<='::') new | var (?![NAME KEYWORD])": "WORD",
        "(?<='<' '?') super | (?<=',' '?') super": "extends",
        "(non '-')? sealed (?=[MODIFIER KIND])": "abstract",
        "record (?=NAME ['(' '<'])": "RECORD",
        "permits (?=NAME | END) (?<=[NAME '>' GAP] .)": "implements",
        "(?<=[START ':' ')' '}' else]) yield (?=[ATOM new switch '!'])": "return",
        "(?<=[NAME ')' GAP]) when (?=[ATOM '!'] | (?<=NAME .) '(' .* '->')": "&&",
    },
    unchecked="""
        # The end of an enum's constants, and the declaration of a module.
        ^ GAP '{' (GAP ',')? ';' END
        START (open? module | [requires exports opens uses provides]) [NAME static] [NAME '.' ',']* [';' '{' END]
    """,
    impossible="""
        # Operands in a row, unless they are a type and a name.
        [ATOM '[]'] [LITERAL this super new PRIMITIVE void var MODIFIER KIND switch '!' '~']
        [LITERAL this super] NAME
        LITERAL GROUP | [this super] '()'? '{}'
        [assert if while switch] / '(' [^'<']* ','
        TYPE NAME [^'=' ';' ',' ':' ')' '()' '[]' '&&' '||' '?' '->' LAST]
        [ASSIGN return throw new '!' '+' '==' '!=' '&&' '||'] TYPE NAME
        NAME '()' [ATOM new PRIMITIVE STATEMENT MODIFIER]
        [if while switch] / '(' TYPE NAME
        [TOP else] NAME '()'? '{}'
        # An operator without its operands.
        [INFIX ASSIGN '+' '-' '!' '~' throw assert] [^FIRST PRIMITIVE final LAST ANNOTATION] (?<!'=' '{}')
        [ASSIGN INFIX return throw '!' '+' '-'] [PRIMITIVE final] (?<!instanceof .) (?!'[]')
        [^VALUE GAP '>'] [INFIX ASSIGN '.' '::']
        [^VALUE GAP PRIMITIVE ANNOTATION '>' '?' '{'] ','
        '.' [^NAME new super '*' '<' ANNOTATION LAST]
        [OPENER ',' ':'] [';' ':'] END
        [',' ':'] [')' ']' ':']
        [LITERAL this super] [ASSIGN '++' '--']
        [NUMBER null true false] '.'
        # A keyword in the wrong place.
        [const goto '@']
        NAME / '(' PRIMITIVE ')'
        [volatile transient static final abstract native] NAME '()'
        [^START ':' '()' else do '->'] STATEMENT
        [^START] [else catch finally import]
        [^START ANNOTATION '()'] package
        [^START MODIFIER ANNOTATION default synchronized import '()' '(' ',' ':' instanceof] [MODIFIER KIND]
        ['(' ','] [public protected private static abstract native transient volatile KIND]
        [public protected private] [MODIFIER]* [public protected private]
        static MODIFIER* static | final MODIFIER* final
        [^NAME GAP '>' '?' '()'] [extends implements]
        [^GAP '()' '[]'] throws
        START [^MODIFIER KIND START ANNOTATION '<'] [^KIND RECORD '<' ',' '?' GAP]* NAME [extends implements]
        [^for try GAP] / '(' .* ';'
        '[' .* ';'
        for / '(' [^';' ':']* ')'
        # What must follow a keyword.
        [if for while switch catch] [^'()']
        try [^'()' '{}' END]
        finally [^'{}' END]
        [switch catch try] '()' [^'{}' LAST]
        [if for while] '()' [INFIX ASSIGN CLOSER ',' '.' ':' throws]
        [else do] [^FIRST STATEMENT synchronized LAST]
        return [^FIRST PRIMITIVE LAST ';']
        [break continue] (?! NAME? ';')
        MODIFIER [^MODIFIER TYPE KIND RECORD ANNOTATION default synchronized '<' END] (?<!static '{}')
        MODIFIER NAME ['=' ';' ',']
        synchronized [^MODIFIER TYPE ANNOTATION '<' '()' END]
        default [^MODIFIER TYPE FIRST ANNOTATION ':' '->' '<' END]
        PRIMITIVE [^NAME ANNOTATION '[]' '...' ')' END]
        void (?! NAME '()' | END)
        var NAME [^'=' ':' ',' ')' END]
        KIND (?! NAME ['{}' '<' extends implements END])
        [extends implements throws instanceof] [^TYPE ANNOTATION final END]
        new (?! NAME ('.' NAME)* ['()' '[]' '<' '.' END] | PRIMITIVE '[]' | [ANNOTATION '<' END])
        super [^'()' '.' '::' END]
        [import package] (?! static? NAME ('.' [NAME '*'])* (';' | '.' END))
        # A label without its colon, and a colon without a label.
        case [^':' '->']* [^',' ':' '->'] [END ';']
        [TOP ';' '{' '{}'] [^case default assert '?' ':' START] [^case assert '?' ':' START]+ ':' END
        [throws ANNOTATION MODIFIER] [NAME '()' '.' ',']* ':' END
    """,
    impossible_across="""
        # A name where the keyword of a block belongs.
        '}' NAME ('(' .* ')')? '{' END
        [';' '{}'] NAME '(' [TYPE '.' '[' ']']* [INFIX '(' '!' '=' ':'] [^new switch '{']* ')' '{' END
        '{' NAME '(' [TYPE '.' '[' ']']* [INFIX '!' '=' ':'] [^new switch '{']* ')' '{' END
    """,
)

_NAMES = """
java javax lang util io nio net time math concurrent atomic function stream regex org junit jupiter api record sealed
permits yield args main length out err

AutoCloseable Boolean Byte Character CharSequence Class ClassLoader Cloneable Comparable Deprecated Double Enum Float
FunctionalInterface Integer Iterable Long Math Number Object Override Runnable Runtime SafeVarargs Short String
StringBuffer StringBuilder SuppressWarnings System Thread ThreadLocal Void MAX_VALUE MIN_VALUE serialVersionUID

ArithmeticException ArrayIndexOutOfBoundsException AssertionError ClassCastException ClassNotFoundException
ConcurrentModificationException Error Exception ExecutionException FileNotFoundException IllegalAccessException
IllegalArgumentException IllegalStateException IndexOutOfBoundsException InterruptedException IOException
NoSuchElementException NoSuchMethodException NullPointerException NumberFormatException RuntimeException
SecurityException SQLException Throwable TimeoutException UncheckedIOException UnsupportedOperationException

abs append arraycopy charAt clone compare compareTo contains currentThread currentTimeMillis endsWith equals
equalsIgnoreCase format getBytes getCause getClass getMessage getName getProperty getSimpleName getenv hashCode indexOf
intValue interrupt isBlank isEmpty join lastIndexOf longValue matches max min nanoTime notifyAll ordinal parseBoolean
parseDouble parseInt parseLong print printStackTrace printf println replace replaceAll run sleep split sqrt start
startsWith strip substring toCharArray toLowerCase toString toUpperCase trim valueOf wait

ArrayDeque ArrayList Arrays Base64 Calendar Collection Collections Comparator Date Deque Entry EnumMap EnumSet HashMap
HashSet Iterator LinkedHashMap LinkedHashSet LinkedList List Locale Map Matcher Objects Optional Pattern PriorityQueue
Properties Queue Random Scanner Set SortedMap Stack StringJoiner TreeMap TreeSet UUID add addAll asList clear comparing
compile computeIfAbsent containsKey copyOf empty emptyList emptyMap entrySet find forEach get getKey getOrDefault
getValue group hasNext hash ifPresent isPresent iterator keySet matcher next nextInt of ofNullable offer orElse
orElseGet orElseThrow peek poll pop push put putAll putIfAbsent randomUUID remove removeIf requireNonNull set
singletonList size sort subList toArray unmodifiableList unmodifiableMap values

BufferedInputStream BufferedReader BufferedWriter ByteArrayInputStream ByteArrayOutputStream ByteBuffer Charset
Closeable File FileInputStream FileOutputStream FileReader FileWriter Files InputStream InputStreamReader OutputStream
OutputStreamWriter Path Paths PrintStream PrintWriter Reader Serializable StandardCharsets StringReader StringWriter URI
URL UTF_8 Writer close delete exists flush read readAllBytes readLine resolve toByteArray toPath write BigDecimal
BigInteger DateTimeFormatter Duration Instant LocalDate LocalDateTime ZoneId now ofMillis ofSeconds parse toMillis Field
Method invoke newInstance

AtomicBoolean AtomicInteger AtomicLong AtomicReference BlockingQueue Callable CompletableFuture ConcurrentHashMap
ConcurrentMap CopyOnWriteArrayList CountDownLatch Executor Executors ExecutorService Future Lock MILLISECONDS
ReentrantLock ScheduledExecutorService SECONDS Semaphore TimeUnit await call compareAndSet countDown execute
incrementAndGet lock newFixedThreadPool shutdown submit thenApply unlock

BiConsumer BiFunction Collectors Consumer Function IntStream Predicate Stream Supplier accept allMatch anyMatch apply
build builder collect count distinct filter findAny findFirst flatMap groupingBy joining limit map mapToInt noneMatch
range reduce sorted sum test toList toMap toSet

After AfterAll AfterEach Assert Assertions Before BeforeAll BeforeEach Disabled DisplayName ParameterizedTest Test
assertArrayEquals assertEquals assertFalse assertNotEquals assertNotNull assertNull assertSame assertThat assertThrows
assertTrue fail setUp tearDown
"""

JAVA = Language(
    name="java",
    title="Java",
    extensions=(".java",),
    interpreter=re.compile(r"java --source"),
    keywords=frozenset(_KEYWORDS.split()),
    standard_names=frozenset(_NAMES.split()),
    word=re.compile(_WORD),
    lex=lexer(_PATTERN),
    texts=(SLASH_COMMENTS, *_STRINGS),
    indent="    ",
    grammar=_GRAMMAR,
    endings=(";", ":", "{"),
    declarers=frozenset(f"class interface enum var void {_PRIMITIVES}".split()),
    assignments=("=",),
    manifests=(r"pom\.xml",),
    package_path=re.compile(r"(?:^|/)src/(?:\w+/java|com|org)/.*"),
    vendored_path=re.compile(r"(?i)(?:^|/)MavenWrapperDownloader\.java$"),
)
DEFINED = [JAVA]
