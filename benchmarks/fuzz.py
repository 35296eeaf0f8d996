"""Fuzz the lexers, the readers of notebooks and the secret rules, for crashes and slow inputs.

pip install atheris && python -m benchmarks.fuzz -max_total_time=120 [more of libFuzzer's options]

One input in 64 is also repeated to 4,000 and to 16,000 characters. It is slow if that takes 10 times as long.
"""

import json
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

_CHARS, _MOST_GROWTH, _LEAST_SECONDS = (4000, 16_000), 10, 0.1
# Coverage cannot guide the search through a regular expression, so it is given the words that those look for.
_WORDS = """''' \"\"\" f" f''' ${ /* */ // <a </a> /> <T>( => r"( )" ``` {r} `r <<>>= \\Sexpr{ <script </script>
<!-- %% #! %%writefile %%time <<EOF := func password token login :// @tcp( Bearer -----BEGIN switch case if return
const""".split()


def _targets() -> list[Callable[[str], object]]:
    from stenocode.languages import LANGUAGES, Language, embedded, fields, notebooks, recovery
    from stenocode.privacy.secrets import redact

    def lexes(language: Language, text: str) -> None:
        tokens = language.lex(text)
        assert "".join(token for _, token in fields.entered(tokens, language)) == text and all(t for _, t in tokens)
        list(fields.code_in(tokens, language))
        recovery.Nesting().after(tokens, language)
        recovery.without_open_string(language, text + "\n", "", "")

    def hides(language: str | None, text: str) -> None:
        assert redact(text, language).count("\n") == text.count("\n")

    def reads(extension: str, text: str) -> object:
        cell = json.dumps({"cells": [{"cell_type": "code", "source": text}]})
        return notebooks.code_by_language(cell if extension == ".ipynb" else text, extension)

    extensions = [".ipynb", *(host.extensions[0] for host in embedded.HOSTS)]
    groups = (lexes, LANGUAGES.values()), (hides, [None, *LANGUAGES]), (reads, extensions)
    return [embedded.script_language, *(partial(check, each) for check, members in groups for each in members)]


def _seconds(target: Callable[[str], object], text: str) -> float:
    started = time.process_time()
    target(text)
    return time.process_time() - started


def main() -> None:
    import atheris

    with atheris.instrument_imports(include=["stenocode.languages", "stenocode.privacy"]):
        targets = _targets()

    def run(data: bytes) -> None:
        if len(data) > 2:
            target, text = targets[data[0] % len(targets)], data[2:].decode(errors="replace")
            target(text)
            if zlib.crc32(data) % 64 == 0:
                cut = data[1] % len(text)
                short, long = (_seconds(target, text[:cut] + text[cut:] * (n // (len(text) - cut))) for n in _CHARS)
                assert long < max(_MOST_GROWTH * short, _LEAST_SECONDS), f"slow: {target} {text[:cut]!r} {text[cut:]!r}"

    with tempfile.TemporaryDirectory() as folder:
        words = ('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"' for word in _WORDS)
        (dictionary := Path(folder, "words")).write_text("\n".join(words), encoding="ascii")
        atheris.Setup([sys.argv[0], f"-dict={dictionary}", "-max_len=200", "-len_control=0", *sys.argv[1:]], run)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
