"""All that the rest of the code may know about a language."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from stenocode.languages.outlines import Grammar
from stenocode.languages.tokens import Span, Token

NEVER, ALWAYS = re.compile("(?!)"), re.compile("")


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    name: str
    title: str
    dialect_of: str | None = None  # The language, with the same keywords, whose counts and letters set it shares.
    aliases: tuple[str, ...] = ()  # What editors, notebook kernels and chunk headers call it.
    extensions: tuple[str, ...]
    interpreter: re.Pattern[str] = NEVER  # The start of the command in a script's first line.
    keywords: frozenset[str]
    standard_names: frozenset[str] = frozenset()  # That its programmers know without having seen them in a repository.
    word: re.Pattern[str]
    lex: Callable[[str], list[Token]]
    """Joined, the tokens are the text again, whatever the text."""
    texts: tuple[str, ...]
    """Rough patterns of its comments and strings, to find them many times faster than by lexing."""

    # Layout.
    indent: str
    block_words: frozenset[str] = frozenset()  # Where indentation makes the blocks: the words that start one,
    last_words: tuple[str, ...] = ()  # and those after which it is over.
    pipes: tuple[str, ...] = ()  # Operators that end a line whose statement goes on, one level deeper.
    alignment: Callable[[str, str, str, str], tuple[int, int] | None] | None = None
    """Where its formatter pads a line, and by how much. It gets the line, the two beside it, and the open brackets."""

    # Syntax.
    grammar: Grammar = Grammar()
    fields: Callable[[str], list[Span]] = lambda string: []
    """Where the code in one string token starts and ends, in order. A string in that code stays inside its span."""
    endings: tuple[str, ...] = ()  # Signs that may end a line, and that a hurried typist leaves out.
    declarers: frozenset[str] = frozenset()  # Keywords right after which a word is a name being declared.
    assignments: tuple[str, ...] = ()  # Signs after a name that is being given a value.
    has_dots_in_words: bool = False
    has_bare_tuples: bool = False
    has_markup: bool = False
    has_shell_lines: bool = False  # In notebooks, as IPython has them.
    name_quote: str | None = None  # A string in these quotes is a name.
    raw_string: re.Pattern[str] = NEVER  # The opening of one whose closing mirrors it.
    rightward_assignments: tuple[str, ...] = ()
    vector_call: str | None = None  # The function whose literal arguments are data.

    # For finding secrets.
    function_word: str | None = None  # That starts the definition of a named function.
    bare_headers: frozenset[str] = frozenset()  # Keywords whose condition runs up to a brace, with no parentheses.
    breaks_in_brackets: bool = False  # Whether a line break after a value ends a statement in parentheses too.
    telltale: re.Pattern[str] = NEVER  # A fragment of unknown language that has this is also read as this one.
    secret_arguments: Mapping[str, int] = field(default_factory=dict)
    """Patterns of `owner.function` that only it has, each with the place of the secret argument."""

    # Files that nobody typed, by their path and by their text.
    installed_folders: tuple[str, ...] = ()  # Patterns of those into which its tools put other people's packages,
    manifests: tuple[str, ...] = ()  # and of the files that show a folder to be a whole project.
    package_path: re.Pattern[str] = NEVER  # The part of a path in which `vendor` is only a package's name.
    impostor: re.Pattern[str] = NEVER  # The start of a file that only shares its extension.
    vendored_path: re.Pattern[str] = NEVER
    generated_path: re.Pattern[str] = NEVER
    minified_path: re.Pattern[str] = NEVER
    library_banner: re.Pattern[str] = NEVER
    is_bundled: Callable[[str], bool] = lambda code: False

    @property
    def counted_as(self) -> str:
        return self.dialect_of or self.name
