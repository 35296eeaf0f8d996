import random

import pytest

from benchmarks.grammar import lines
from stenocode.engine.counts.symbols import symbols
from stenocode.languages import LANGUAGES, named
from stenocode.languages.grammar import can_parse

VALID = {
    "python": r"""
from . import (a as b,
    c)
from ...d.e import *
import f.g as h, i
@j.k(1)
async def l[T](m: int | None = None, /, *n, o=lambda *, p: p, **q) -> None:
    global r; del s[1:, ::2], t
    async with u() as (v, w), \
            x as y:
        z, = yield from a
    match (b):
        case [c, *_] | {"d": e} as f if not g: pass
        case _:
            match = type(case)
    type H = int
    for i, in j: return k if l is not None else -m
    try: raise N("a" "b") from None
    except* (O, P) as q:
        print(r not in s, *t, ...)
    u = [
        v
        async for v in w
        if (x := await v)
    ]
    while (y and
           z):
        continue
    else:
        a: B
""",
    "javascript": """
import a, * as b from "c";
import { default as d, e } from "f" with { type: "json" };
export * from "g";
export default class H extends i.j(k.l) {
  static #m = 1;
  static async *n() {}
  get size() { return this.#m; }
  delete(key) {
    for await (const [o, p] of q.catch(r).default) continue;
    outer: do s++; while (t);
    switch (typeof u) {
      case v ? 1 : 2:
      default:
        break;
    }
  }
}
const w = { if: 1, "x:y"(z) {}, *a() {}, async: async (of) => tag`b`, class: null };
let c = d ?
  null :
  new.target
try { e() } catch { f() }
finally {}
const g = (
  <label for="h" class="i">
    Some text {j} and more
    <input
      type="k" value={l}
      disabled
    />
  </label>
);
""",
    "java": """
package a.b;
import static c.D.*;
@E(f = {int.class, g.H[].class})
public sealed interface I<J extends K & L> permits M, N {
  non-sealed class M implements I<int[]> {}
  record N(@O int p, String... q) {}
  enum R {
    S(1) {
    },
    T,
    ;
  }
  default <U> void v(final List<? super U> w)
      throws X
  {
    var y = (long) z + I.this.a(int[]::new);
    for (int b = 0; b < c; b++) if (d instanceof final E f) continue; else g();
    try (var h = new I<>(); J k = l) {
    } catch (M | N o) {
      assert p : "q";
    }
    int r = switch (s) {
      case T u when u.v() -> 1;
      default -> { yield w ?
          x :
          y; }
    };
  }
}
""",
    "typescript": """
import type { A } from "b";
import { type C, d as e } from "f";
export type G<T extends object = {}> = { [K in keyof T]?: T[K] | null };
export default abstract class H<T> extends I<Map<string, T[]>> implements J, K {
  private static readonly l: "m" | undefined = void 0;
  @n() declare o?: () => void;
  constructor(public p: number, ...q: unknown[]) { super(); }
  abstract r(this: H<T>): asserts this is S;
  async delete<U>(type: U): Promise<U | null> {
    const t = <U>u!.v[w as keyof typeof x] satisfies Y;
    f(a.default as B, type as C);
    return (z as any) >> 1 > 2 ? null! : ([] as const);
  }
}
declare module "a" {
  const enum B { C = 1, default = 2 }
  interface D<in T> {
    new (e: string): D<T>;
    function?: boolean;
  }
  function f(g: number): g is 1;
}
""",
    "typescriptreact": """
const A = <T,>({ b }: C<T>): JSX.Element | null => (
  <D<T> e="f" {...g}>
    it's {b as string}
  </D>
);
""",
    "go": """
package a
import (
\t. "b"
\tc "d"
)
type E[T ~int | string] struct {
\tF, G map[string][]*T `json:"f"`
\tH    func(i int) (j error)
\tK
}
func (e *E[T]) L(m chan<- int, n ...any) error {
outer:
\tfor o, p := range []int{1, 2} {
\t\tswitch q := n[o].(type) {
\t\tcase nil, bool:
\t\t\tcontinue outer
\t\tdefault:
\t\t\tgo func() { m <- p &^ 1 }()
\t\t}
\t}
\tif r, err := s(t...); err != nil &&
\t\tr > 0 {
\t\tdefer u.v()
\t} else {
\t\tvar w [2]byte
\t}
\treturn nil
}
""",
    "r": r"""
a <- function(b, ..., c = NULL) {
  for (`d` in e) if (f) next else break
  g <- h[, 1][[2]] %in% i::j$k |>
    l(m = , \(n) -n, ~ .x + ..1, .)
  if (o)
    p
  else repeat {
    q -> r
  }
  switch(s, "t" = 1, NULL = 2)
}
""",
}
_BROKEN_TYPESCRIPT = """const = 1
foo bar(x)
inter A {
let a: string = 1 2
true = 1
fn (let i = 0; i < n; i++) {
exp const a = 1
} el {
f(a, () => {;
case 1"""
BROKEN = {
    "typescript": _BROKEN_TYPESCRIPT,
    "typescriptreact": _BROKEN_TYPESCRIPT,
    "go": """x := return
if err != nil
i err != nil {
for i, v := ra items {
} el {
a.b(c
defer x
x := a.b(c) {
if a == b:
case 1
x = var
1 = x""",
    "python": """for i import self.items():
for if in x:
x = return
self.if
name ValueError("x")
if x
x = 1:
def f(x)
import x as
lambda = 1
f(in)
None = 1
x = a if b
from a in b
else
f(a]
f(a))
x = f(:""",
    "javascript": """for (let if = 0; if < null; if++) {
const = 1
foo bar(x)
let null = 1
true = 1
fn (let i = 0; i < n; i++) {
i (a.b === c) {
} el {
f(a, fn (b) {
const a = 1:
f(a, () => {;
case 1""",
    "java": """x = class;
foo.if()
return return x;
int new = 1;
private public
ret null;
x = ne Foo();
fo (String a : b) {
a.b(c):
f(a,);""",
    "r": """function <- 1
x <- else
for (i if x) {
a b
if <- 2
TRUE <- 1
f <- fun(x) {
x$if""",
}


def passes(language, text, bracket="", previous=""):
    return can_parse(named(language), symbols(named(language).lex(text)), bracket, previous)


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_line_of_a_valid_program_is_refused(language):
    found = lines(named(language), VALID[language])
    refused = [x.text() for x in found if not can_parse(named(language), symbols(x.tokens), x.bracket, x.previous)]
    assert refused == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_broken_lines_are_refused(language):
    places = [("", "")] if language == "python" else [("", ""), ("{", " {"), ("{", " ;"), ("{", " }")]
    if language == "java":
        places = places[2:]  # Among members, a name before brackets may be a constructor or an enum's constant.
    assert [(x, place) for x in BROKEN[language].split("\n") for place in places if passes(language, x, *place)] == []


@pytest.mark.parametrize(
    ("text", "valid", "broken"),
    [
        ("if x", ("[", "y"), ("", "y")),
        ("and x", ("", " \\"), ("", "y")),
        ("and x", ("(", "y"), ("(", " ,")),
        ("return x", ("", " :"), ("(", " (")),
        ("x):", ("(", " ,"), ("[", " ,")),
    ],
)
def test_the_lines_above_decide(text, valid, broken):
    assert passes("python", text, *valid) and not passes("python", text, *broken)


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_any_symbols_get_an_answer_that_no_name_changes(language):
    rng = random.Random(0)
    signs = [" " + sign for sign in r'( ) [ ] { } ( ) , . : ; = " 9 < > * \ @ # é () {} END'.split()]
    pool = [*sorted(language.keywords), *signs * 3, *["name"] * 30, "", " "]
    answers = set()
    for _ in range(3000):
        previous, *line = rng.choices(pool, k=rng.randrange(1, 9))
        bracket = rng.choice(["", "(", "[", "{"])
        answers.add(answer := can_parse(language, line, bracket, previous))
        renamed = [rng.choice(["END", "NAME", "é"]) if symbol == "name" else symbol for symbol in line]
        assert can_parse(language, renamed, bracket, previous) == answer
    assert answers == {True, False}
