"""Random programs in which every character's kind is known from how they were made."""

import random

import pytest

from benchmarks.lexers import ours
from stenocode.languages import LANGUAGES, named

# Text that looks like the start of something else.
TRAPS = ["a", " ", "//", "/*", "#", "'", '"', "`", "<b>", "(", "}", "$", "é"]
# The forms of expressions: text in «» is string, in ‹› comment, § a trap and ¤ another expression.
_C = ['«"§\\"§"»', "¤ ‹/* § */› / ¤", "f(¤, ‹// §›\n¤)", "«'\\''»"]
_JS = [*_C, "«'§'»", "«`§\n${»¤«}§\\``»", "f(«/[/§]\\//g»)", "g(() => { return ¤; })", "(¤) / 2 / b"]
_JSX = ['(<a b=«"§\n"» c={¤}>«§»\n  {¤}<d /></a>)', "(<>{‹/* § */›}«it's»</>)"]
_TS = ["b! / (¤) / 2", "h<A<B>>(¤)", "(<T,>(b: T) => ¤)"]
FORMS = {
    "python": [
        *('«"§\\"§"»', "«r'§'»", '«"""§\n§ """»', "f(¤, ‹# §›\n¤)", "{¤: ¤}[b]"),
        *('«f"§{» ¤«!r:>{»b«}}{{»«"»', "«f'''§\n{» ¤ ‹# §›\n«=} '''»"),
    ],
    "java": [*_C, '«"""\n§\\"""§ """»'],
    "javascript": _JS + _JSX,
    "typescript": [*_JS, *_TS, "(<A>b)"],
    "typescriptreact": [*_JS, *_JSX, *_TS, "(<A<B> c={¤}>«§»</A>)"],
    "go": [*_C, "«`§\n§\\`»"],
    "r": ['«"§\n\\"§"»', '«r"-(§)"\\)-"»', "«`b§`»", "f(¤, ‹# §›\n¤)", "¤ %b/% ¤"],
}
# What would end a literal that has this in its form.
CLASHES = {'"': '"', "'": "'", "`": "`$", 'f"': "}", "f'": "}", "</": "<}", "/*": "/*"}


def expression(forms, draw, depth):
    form = draw.choice(forms) if depth else "b"
    barred = "".join(signs for mark, signs in CLASHES.items() if mark in form)
    traps = [trap for trap in TRAPS if not set(trap) & set(barred)]
    fill = {"§": lambda: "".join(draw.choices(traps, k=2)), "¤": lambda: expression(forms, draw, depth - 1)}
    return "".join(fill[sign]() if sign in fill else sign for sign in form)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", LANGUAGES)
def test_code_strings_and_comments_are_told_apart(name, end):
    draw = random.Random(0)
    for _ in range(300):
        marked = "".join(f"x = {expression(FORMS[name], draw, draw.randint(1, 3))}\n" for _ in range(3))
        text, kinds, kind = "", "", "k"
        for sign in marked.replace("\n", end):
            kind = {"«": "s", "‹": "c", "»": "k", "›": "k"}.get(sign, kind)
            if sign not in "«»‹›":
                text, kinds = text + sign, kinds + kind
        found = zip(text, kinds, ours(named(name), text).decode(), strict=True)
        assert all(wanted == got or sign.isspace() for sign, wanted, got in found), text
