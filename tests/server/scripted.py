"""`steno lsp` with an engine that is sure of one line.

What the tiny model suggests changes with the code that it is trained on, and tests of outcomes and key bindings
need to know. Loading stays real, and other tests compare the server with the real engine.
"""

import re
import sys
import time
import zlib
from collections import Counter
from pathlib import Path

from stenocode.engine import engine
from stenocode.engine.candidates import Doubt
from stenocode.engine.engine import Candidate
from stenocode.server.app import main

LINE = "return self.ledger_total(amount, currency)"
BLOCK = " ledger:\n    ledger.open()\n    ledger.close()"
COMMAND = [sys.executable, str(Path(__file__).resolve())]
_LETTERS = {"i": "if", "d": "def", "l": "len", "t": "return"}
_SHORTHAND = {"re": "return", "se": "self", "lt": "ledger_total", "am": "amount", "cu": "currency", "to": "total"}


class Scripted(engine.Engine):
    def __init__(self, folder):
        super().__init__(folder)
        self.learned = {}

    def preview(self, line, language, before, after, path):
        if not line.strip().startswith("ret s"):
            return None
        start = len(line) - len(line.lstrip()) + LINE.index("ledger")
        doubt = Doubt(start, start + len("ledger_total"), "ledger_total", ("ledger_tally",), 0.7)
        return Candidate(line.removesuffix(line.lstrip()) + LINE, 0.7, (doubt,))

    def suggest(self, before, language, after, threshold, lines, path):
        time.sleep(0.02)  # As a model would take, so that typing can overtake it.
        head, rest = before.rpartition("\n")[2].lstrip(), after.partition("\n")[0]
        if head == "with" and lines > 1:
            return Candidate(BLOCK, 0.9)
        if not head or not LINE.removesuffix(rest).startswith(head):
            # Nothing inside a word: VS Code opens no list beside a suggestion, and some unlikely ones are shown.
            return None if head[-1:].isalnum() else Candidate("unlikely", 0.01)
        text = LINE.removesuffix(rest)[len(head) :]
        return Candidate(text, 0.9) if text else None

    def expand(self, line, language, before, after, mode, k, path):
        if line.strip() == "wh am":  # As free typing, it adds an ending.
            return [Candidate(line.replace("wh am", "while amount:"), 0.9)]
        if line.strip() == "x = cfg + zq":  # One doubtful word, and one that it cannot tell.
            text, at = line.replace("cfg + zq", "configure + zinc_queue"), line.index("cfg")
            doubts = [
                (at, at + 9, "configure", ("config", "cfg"), 0.6),
                (at + 12, len(text), "zinc_queue", ("zq",), 0.1),
            ]
            return [Candidate(text, 0.06, tuple(Doubt(*each) for each in doubts))]
        if mode == "shorthand":  # As the real one, it needs the names to occur above.
            known = {short: word for short, word in _SHORTHAND.items() if word in before}
            return [Candidate(re.sub(r"\w+", lambda word: known.get(word[0], word[0]), line), 0.9)]
        # `q` becomes a name that tells all that the engine was shown.
        seen = repr(
            (before, after, sorted(text for key, text in self.learned.items() if key.startswith(f"{language}:")))
        )
        words = _LETTERS | {"q": f"q{zlib.crc32(seen.encode()):08x}"}
        return [
            Candidate(re.sub(r"\w+", lambda word: words.get(word[0], word[0]), line.replace("r s.", text)), 0.7)
            for text in ("return self.", "raise self.", "r self.")
        ]

    def complete(self, before, language, after, k, path):
        known = (text for key, text in self.learned.items() if key.startswith(f"{language}:"))
        *words, prefix = re.split(r"\W+", " ".join([*known, before]))
        return [
            Candidate(word, 0.5)
            for word, _ in Counter(word for word in words if word.startswith(prefix)).most_common(k)
        ]

    def learn(self, key, text, language, path):
        self.learned[key] = text

    def prepare(self, before, language, after, path):
        pass

    def forget(self, key):
        self.learned.pop(key, None)

    def abbreviations(self, language):
        return ["return", "self"]


if __name__ == "__main__":
    engine.Engine = Scripted
    main()
