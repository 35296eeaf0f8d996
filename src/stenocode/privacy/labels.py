"""The level of what an expression names: `config["password"]`, `user.getPassword()`, `"--password"`."""

import re
from collections.abc import Sequence

from stenocode.languages.tokens import STRING, WORD
from stenocode.privacy import names, values
from stenocode.privacy.names import CERTAIN, LIKELY, NONE
from stenocode.privacy.syntax import DOTS, GROUP, Term, items

# Members and keywords that stand for the value of whatever holds them.
ITS_VALUE = re.compile(
    r"(?i)(?:default|fallback|initial|return)(?:_?(?:value|var))?|value|val|text|unset|missing|const|current|data|to|be|not"
    r"|strip|trim|lower|to_?string|get|encode|decode|get_?(?:text|bytes|value)|toCharArray|should|as|string|byte"
)
_LABEL = re.compile(r"(?:[\w.:#$\[\]=\"'*-]{2,80}|-\w, --[\w-]+)(?: [<\[]\w+[>\]])?")
_LEADS_IN = re.compile(r"\b([\w.-]{2,60}+)=['\"]?$|(Bearer|PASSWORD) '?$|://[\w.-]*+:$")
_TEMPLATE = re.compile(r"://[^\s:/]{0,60}+:(?:%s|\{\w*+\})@|(?i:password|pwd|secret|key|token)=['\"]?(?:%s|\{\d?\})")
_PROMPTS = re.compile(r"(?:raw_)?input|prompt|read[lL]ine|(?:get|find)_?[bB]y\w+")


def of_token(node: Term) -> int:
    """The level of a name, or of a string that is one."""
    if node.kind == WORD:
        return names.level(node.text)
    if node.kind != STRING or not _LABEL.fullmatch(node.text):
        return NONE
    is_value = values.looks(node.text) >= values.MIXED and "#" not in node.text  # "password123", but not "input#pw".
    return NONE if is_value else names.level(node.text.partition(" <")[0])


def of_expression(nodes: Sequence[Term]) -> int:
    """The level of the thing that an expression ends by naming."""
    if len(nodes) > 1 and _PROMPTS.fullmatch(nodes[-2].mark) and any("assword" in n.text for n in nodes[-1].inside):
        return CERTAIN
    for node in reversed(nodes[-8:]):
        if node.kind == GROUP:
            if node.mark == "{" or len(nodes) > 1 and nodes[-2].mark == "keys" and not node.inside:
                return NONE
            if found := max(map(of_expression, items(node.inside[:12])), default=NONE):
                return found
            if node.inside and node.inside[0].kind == STRING and names.describes(node.inside[0].text):
                return NONE
        elif node.kind in (WORD, STRING):
            if (found := of_token(node)) or not ITS_VALUE.fullmatch(node.text):
                return found
        elif node.mark not in DOTS and node.mark != "!":
            break
    return NONE


def of_template(node: Term) -> int:
    """The level of what fills a string such as "password=%s". Its other fields are filled alongside."""
    return LIKELY if node.kind == STRING and _TEMPLATE.search(node.text) else NONE


def of_continuation(before: Term) -> int:
    """The level of what is joined to a string such as "password=" or "Bearer "."""
    lead = before.kind == STRING and _LEADS_IN.search(before.text[-64:])
    return names.level(lead[1] or lead[2] or "password") if lead else NONE
