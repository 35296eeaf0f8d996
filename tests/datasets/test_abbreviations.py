import random

from stenocode.datasets.abbreviations import SetRule, choose
from stenocode.engine.counts.symbols import symbols
from stenocode.languages import named

JAVA = named("java")


def project(text):
    return [[symbols(JAVA.lex(text))]]


def test_the_papers_rule_and_its_cap():
    code = project("abc " * 10 + "abcdefgh " * 2 + "xy " * 15 + "z " * 99)
    assert choose(code, JAVA, SetRule("paper")) == ["abc", "xy", "abcdefgh"]
    assert choose(code, JAVA, SetRule("paper", size=1)) == ["abc"]
    assert choose(code, JAVA, SetRule("paper", cap=1)) == ["abc", "xy"]


def test_words_that_context_cannot_tell_apart_do_not_share_a_letter():
    rng = random.Random(0)
    code = project("".join(f"{rng.choice(['public', 'private'])} int a;\nb.print(c);\n" for _ in range(300)))
    assert {"public", "private"} <= set(choose(code, JAVA, SetRule("paper")))
    chosen = set(choose(code, JAVA, SetRule()))
    assert "print" in chosen and len(chosen & {"public", "private"}) == 1


def test_a_smaller_size_overrules_a_familiar_set():
    assert choose(project("apple;" * 100 + "berry(" * 90), JAVA, SetRule(size=1), ["apple", "berry"]) == ["apple"]


def test_a_familiar_set_changes_only_for_a_clear_gain():
    rule = SetRule(size=1)
    assert choose(project("apple;" * 100 + "berry(" * 103), JAVA, rule, ["apple"]) == ["apple"]
    assert choose(project("apple;" * 100 + "berry(" * 200), JAVA, rule, ["apple"]) == ["berry"]
