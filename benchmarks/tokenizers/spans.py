"""For `benchmarks.lexers`. Needs Python 3.12, whose tokenizer was the first to look inside f-strings."""

import ast
import sys
import tokenize
from itertools import accumulate
from pathlib import Path


def spans(text):
    lines = [line + "\n" for line in text.split("\n")]
    starts = list(accumulate(map(len, lines), initial=0))
    stack = []  # "text" and "spec" are parts of a string, "field" and "bracket" of the code in it.
    for token in tokenize.generate_tokens(iter([*lines, ""]).__next__):
        name, sign = tokenize.tok_name[token.type], token.string if token.type == tokenize.OP else ""
        if name in ("ENDMARKER", "DEDENT"):
            continue
        start, end = (starts[row - 1] + column for row, column in (token.start, token.end))
        state = stack[-1] if stack else "top"
        if name.endswith("STRING_START"):
            stack.append("text")
            yield "s", start, len(text)
        elif name.endswith("STRING_END"):
            stack.pop()
            yield "k", end, len(text)
        elif state in ("text", "spec"):
            if sign == "{":
                stack.append("field")
                yield "k", end, len(text)
            elif sign == "}":
                stack.pop()
        elif state == "field" and sign in ("=", "!", ":", "}"):
            stack[-1:] = ["spec"] * (sign != "}")
            yield "s", start, len(text)
        elif stack and sign in ("(", "[", "{"):
            stack.append("bracket")
        elif stack and sign in (")", "]", "}"):
            stack.pop()
        elif name in ("STRING", "COMMENT"):
            yield name[0].lower(), start, end


if __name__ == "__main__":
    assert sys.version_info >= (3, 12)
    for path in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        try:
            ast.parse(text := Path(path).read_text(encoding="utf-8"))
            print(*(part for span in spans(text) for part in span))
        except (SyntaxError, ValueError, tokenize.TokenError, RecursionError):
            print("invalid")
