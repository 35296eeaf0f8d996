"""How often a model is right about made-up files that it has not seen."""

import random
from statistics import mean

from stenocode.datasets import typists
from stenocode.datasets.code_lines import code_rows
from stenocode.datasets.habits import HABITS
from stenocode.languages import named
from stenocode.languages.tokens import WORD
from tests import projects, varied_code

FLOORS = {"letters": 0.95, "shorthand": 0.93, "free": 0.9, "complete": 0.75}
UNSEEN = [
    *(("python", "py", varied_code.module(package, "unseen")) for package in ("harbours", "signals")),
    *(
        (name, extension, projects.made_up(extension, "unseen", 4))
        for name, extension in (("java", "java"), ("r", "R"))
    ),
    ("javascript", "js", projects.made_up("js", "unseen", 4)),
]


def cases(abbreviations):
    """Each has a task, a language, an extension, the text above, what is typed, and the right answer."""
    rng = random.Random(0)
    for name, extension, text in UNSEEN:
        language = named(name)
        for row in code_rows(text, language):
            above = text[: row.offset]
            known = {word for kind, word in language.lex(above) if kind == WORD}
            for task, typist in (
                ("letters", typists.letters(abbreviations(name))),
                ("shorthand", typists.standard_shorthand(language, known)),
            ):
                if (typed := typists.type_line(row.tokens, typist)) != row.text:
                    yield task, name, extension, above, typed, row.text
            is_known = (known | language.keywords).__contains__
            typed = HABITS["hurried"].type_line(row.tokens, language, is_known, row.text)
            yield "free", name, extension, above, typed, row.text
            places = [at for at, (kind, word) in enumerate(row.tokens) if kind == WORD and len(word) > 2]
            for at in rng.sample(places, min(1, len(places))):
                head, word = "".join(token for _, token in row.tokens[:at]), row.tokens[at][1]
                yield "complete", name, extension, above, head + word[0], word


def accuracy(answer, abbreviations):
    """By task, the share of the cases for which `answer` gives the right text."""
    results = {}
    for *case, truth in cases(abbreviations):
        results.setdefault(case[0], []).append(answer(*case) == truth)
    return {task: mean(found) for task, found in results.items()}


def under(floors, reached):
    return {task: reached[task] for task, floor in floors.items() if reached[task] < floor}


def of_engine(engine):
    def answer(task, language, extension, above, typed):
        if task == "complete":
            found = engine.complete(above + typed, language)
        else:
            found = engine.expand(typed, language, above, mode=task)
        return found[0].text if found else None

    return accuracy(answer, engine.abbreviations)
