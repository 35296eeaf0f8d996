"""A page to practise on, made of lines from the person's own file."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from stenocode.datasets.code_lines import Row, code_rows
from stenocode.datasets.habits import HABITS
from stenocode.languages import LANGUAGES, Language
from stenocode.languages.tokens import COMMENT, STRING

if TYPE_CHECKING:
    from stenocode.engine.engine import Engine

KEYS = {"expand": "the expand key", "accept": "the key that takes a suggestion", "cycle": "the alternatives key"}
KEYS |= {"confirm": "the key that confirms", "in_place": "the key that expands in place"}
_TRIED, _MOST_CHARS, _LINE_CHARS = 10, 100_000, range(24, 64)
_TITLE = "Stenocode in two minutes"
_IMPORTS = frozenset(("import", "require", "library", "package"))
_SAMPLE = """def summarize(orders, customer):
    total_amount = sum(order.amount for order in orders)
    largest_order = max(orders, key=len)
    print(customer.name, total_amount, largest_order)
    return total_amount / len(orders)
"""
_STEPS = (
    """1. Type short. Shorten any word as you like, and leave out spaces and the last closers.
   On the empty line below, type this, and press {expand} in place of Enter:
       {typed}
   It becomes: {line}""",
    """2. Watch beside the line: it shows what your keys will become, and often the rest.
   Start to type this, and press {accept} as soon as what you see is right:
       {typed}
   It stands for: {line}""",
    """3. You never have to shorten. Type this in full, and take the grey text with {accept}:
       {line}""",
)
_END = """4. Put the cursor on a word of the first line that you typed, as if to type there, and press {cycle}.
   It goes through the choices, and ends at what you typed. In your own files, it remembers your choice.

A doubtful word is underlined until you change it, or press {confirm}.
To expand a line and stay on it, press {in_place}.
That is all. Close this page without saving."""


def is_page(lines: list[str]) -> bool:
    """What is tried there is no habit."""
    return any(line.endswith(_TITLE) for line in lines[:10])


def _is_plain(row: Row) -> bool:
    text = row.text.strip()
    is_balanced = all(text.count(opener) == text.count(closer) for opener, closer in ("()", "[]", "{}"))
    is_code = not row.goes_on and all(kind not in (STRING, COMMENT) for kind, _ in row.tokens)
    return (
        is_code
        and _IMPORTS.isdisjoint(row.words)
        and is_balanced
        and len(text) in _LINE_CHARS
        and len(row.words) >= 3
        and text[-1] not in ":,"
    )


def _comment(text: str, language: Language) -> str:
    sign = "#" if language.lex("# a")[0][0] == COMMENT else "//"
    return "".join(f"{sign} {line}".rstrip() + "\n" for line in text.split("\n"))


def _exercises(engine: "Engine", code: str, language: Language) -> Iterator[tuple[str, str]]:
    """Typed lines that do come out right. Those with the commonest words come first."""
    rows = code_rows(above := code[:_MOST_CHARS].rpartition("\n")[0] + "\n", language)
    plain = {row.text.strip(): row for row in rows if _is_plain(row)}
    rarest = {line: min(code.count(word) for word in row.words) for line, row in islice(plain.items(), 200)}
    for line in sorted(rarest, key=lambda line: -min(rarest[line], 4))[:_TRIED]:
        typed = HABITS["hurried"].type_line(plain[line].tokens, language, bool, line).strip()
        if len(typed) < len(line) - 5 and engine.expand(typed, language.name, above, mode="free")[0].text == line:
            yield typed, line


def page(engine: "Engine", code: str, language: Language, keys: Mapping[str, str]) -> tuple[str, str, int]:
    """Its language, its text and the row to start on. A file with too few plain lines gives way to a sample."""
    found, above = list(islice(_exercises(engine, code, language), len(_STEPS))), ""
    if not found:
        language, above = LANGUAGES["python"], f"{_SAMPLE}\n\n"
        found = [
            ("pr(cust.name,tot", "print(customer.name, total_amount)"),
            ("lar=max(ords", "largest_order = max(orders)"),
        ]
    names = KEYS | {name: str(key) for name, key in keys.items() if name in KEYS}
    parts = [above + _comment(_TITLE, language)]
    for step, (typed, line) in zip(_STEPS, found * len(_STEPS), strict=False):
        parts.append(_comment(step.format(typed=typed, line=line, **names), language) + "\n")
    start = "\n".join(parts[:2]).count("\n") - 1
    return language.name, "\n".join([*parts, _comment(_END.format(**names), language)]), start
