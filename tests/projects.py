"""Small made-up projects."""

import random

from tests import varied_code
from tests.corpus.repos import commit, git

NOUNS = """order invoice customer payment basket parcel ticket voucher ledger account route depot driver refund
supplier receipt""".split()
VERBS = "load save check update count merge render parse fetch close".split()
TEMPLATES = {
    "py": (
        "import os\n\n\nclass {A}Store:\n",
        "    def {v}_{a}(self, {b}, {c}=None):\n        if {b} is None:\n            return self.{a}_list\n"
        "        for item in {b}.{w}_{c}({n}):\n            self.{a}_list.append(item)\n"
        "        return self.request.size()\n\n",
        "",
    ),
    "java": (
        "package shop.{a};\n\nimport java.util.List;\n\npublic class {A}Store {{\n",
        "    public int {v}{A}({B} {b}) {{\n        if ({b} == null) {{\n            return {n};\n        }}\n"
        "        final int total = {b}.{w}{C}(this.{c}List);\n        return total;\n    }}\n\n",
        "}}\n",
    ),
    "js": (
        "const {a} = require('./{b}');\n\n",
        "function {v}{A}({b}, {c}) {{\n  const element = document.getElementById('{a}');\n"
        "  if ({b} === undefined) {{\n    return {c}.{w}{C}({n});\n  }}\n  return element.value;\n}}\n\n",
        "",
    ),
    "R": (
        "library(dplyr)\n\n",
        "{v}_{a} <- function({b}, {c}) {{\n  result <- read.csv({b}, header = TRUE)\n"
        "  result %>% filter({c} > {n}) %>% {w}_{c}(na.rm = TRUE)\n  return(result${a})\n}}\n\n",
        "",
    ),
}


def made_up(extension, seed, parts=8):
    rng = random.Random(seed)

    def fill(template):
        a, b, c = rng.sample(NOUNS, 3)
        names = {"a": a, "b": b, "c": c, "A": a.title(), "B": b.title(), "C": c.title()}
        return template.format(**names, v=rng.choice(VERBS), w=rng.choice(VERBS), n=rng.randrange(100))

    head, body, tail = TEMPLATES[extension]
    return fill(head) + "".join(fill(body) for _ in range(parts)) + fill(tail)


def write_made_up(folder, extensions, count, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for extension in extensions:
        for index in range(count):
            (folder / f"part{index}.{extension}").write_text(made_up(extension, f"{seed} {index}"))
    return folder


def write_mixed(folder):
    """The remote gives it the same id in every folder, and so the same folds and the same model."""
    for package in ("harbours", "orchards", "signals", "tunnels", "wagons", "meadows"):
        varied_code.write_package(folder, package, 7)
    git(commit(write_made_up(folder, TEMPLATES, 12), {}), "remote", "add", "origin", "https://example.invalid/sample")
    return folder
