"""All that is known at one place of a file, and that stays while a line is typed there."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import accumulate

from stenocode.engine.backbone_text import as_read, without, without_secrets
from stenocode.engine.counts.symbols import is_word
from stenocode.engine.expansion.endings import next_indent
from stenocode.engine.interruption import give_way
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.model import Model
from stenocode.engine.reader import Cursor, ages
from stenocode.engine.retrieval import passages
from stenocode.engine.retrieval.index import unindented
from stenocode.engine.retrieval.passages import Source
from stenocode.engine.suggestion.repeats import Repeats
from stenocode.languages.tokens import lines_of

READ_PASSAGES, _FOUND_PASSAGES = 2, 10  # The backbone reads the first ones. All are searched for repeats.
_BELOW_CHARS, _NEAR_CHARS, _OTHER_CHARS = 350, 8_000, 100_000
_MOST_OTHERS = 12
_NEXT_SYMBOLS = 60


class Setting:
    def __init__(self, cursor: Cursor, knowledge: Knowledge, model: Model, path: str | None) -> None:
        """The cursor's line is only its indentation. The text below starts with the rest of that line."""
        language = cursor.language
        self.after_cursor, _, below = cursor.near_below.partition("\n")
        secrets = cursor.secrets
        hide = partial(without, secrets)
        # Below an open string the counts may have taken the text of other strings for code.
        self.hidden = set(language.word.findall(" ".join(secrets))) - set(cursor.above)
        self.cursor = cursor = replace(cursor, window=hide(cursor.window), recent=hide(cursor.recent))
        self.knowledge, self.rankers = knowledge, model.rankers
        above = hide(without_secrets(cursor.written, language))[-_NEAR_CHARS:]
        below = hide(without_secrets(below, language))[:_NEAR_CHARS]

        others = [each for each in cursor.rest.others if path is None or each.path != path]
        sources, checkout = [Source(cursor.rest.index)], None
        for each in others[:_MOST_OTHERS]:
            give_way()
            sources.append(Source(each.index))
        texts = [each.index.unindented for each in sources]
        if model.checkout:
            index = model.checkout.index(language)
            newer = {path, *(each.path for each in others)}
            sources.append(checkout := Source(index, [index.spans[each] for each in newer if each in index.spans]))
        self.has_checkout = bool(checkout and checkout.index.size)

        in_text = bool(cursor.begun)  # The text below would be lexed inside out.
        following = "" if in_text else passages.head(as_read(lines_of(language.lex(f"{below}\n"))), _BELOW_CHARS)
        found = list(map(hide, passages.find(sources, cursor.window, following, _FOUND_PASSAGES)))
        self.passages = [f"{each}\n" for each in (following.lstrip("\n"), *found[:READ_PASSAGES]) if each]
        sizes = accumulate(map(len, texts[1:]), initial=0)
        far = [texts[0], unindented("\0\n".join(["", *found]))]
        far += [text[: max(_OTHER_CHARS - size, 0)] for text, size in zip(texts[1:], sizes, strict=False)]
        self.repeats = Repeats(above, below, hide("\0".join(reversed(far))), checkout)

        self.ages = ages(cursor.above)
        self.only_below = set(filter(is_word, cursor.below[:_NEXT_SYMBOLS])) - self.ages.keys()
        names = [*reversed(language.word.findall(above)), *cursor.in_sight, *sorted(language.keywords)]
        self.at_hand = list(filter(is_word, dict.fromkeys([*names, *sorted(language.standard_names)])))
        self.quote = max("\"'", key=Counter(cursor.window + following).__getitem__)
        self.previous_line = cursor.window.rstrip().rpartition("\n")[2].lstrip() + "\n"
        self.line_below = next((line for line in below.split("\n") if line.strip()), "")
        self.next_line, self.next_indent = self.line_below.lstrip() + "\n", next_indent(cursor)
