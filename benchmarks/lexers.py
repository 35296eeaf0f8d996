"""Whether our lexers and each language's own tokenizer agree on what is code, string and comment.

python -m benchmarks.lexers FOLDER... [--files N] [--python PYTHON] [--only LANGUAGE...]

It needs `go`, `java`, `Rscript`, `node` with `typescript` on NODE_PATH, and Python 3.12 or newer. A language whose
program is missing is left out, and so is a file that its tokenizer refuses. The files are read, and never run.

Each program in `tokenizers/` prints a line for each file of a list: `invalid`, or spans as `KIND START END`. The kind
is `s` for a string, `c` for a comment and `k` for code, and a later span paints over an earlier one.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from stenocode.corpus.filters import LARGEST_FILE
from stenocode.decoding import decode
from stenocode.languages import BY_EXTENSION, LANGUAGES, Language
from stenocode.languages.tokens import COMMENT, STRING

_FOLDER = Path(__file__).with_name("tokenizers")
_EXPORTS = [f"--add-exports=jdk.compiler/com.sun.tools.javac.{part}=ALL-UNNAMED" for part in ("file", "parser", "util")]
_NODE = "node", "spans.cjs"
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")  # Java and JavaScript would count two for each.
_SHOWN = 10


def ours(language: Language, text: str) -> bytearray:
    """Each character's kind."""
    kinds = bytearray()
    for kind, token in language.lex(text):
        own = bytearray(b"s" if kind == STRING else b"c" if kind == COMMENT else b"k") * len(token)
        for start, end in language.fields(token) if kind == STRING else ():
            own[start:end] = ours(language, token[start:end])
        kinds += own
    return kinds


def _theirs(answer: str, size: int) -> bytearray:
    kinds, parts = bytearray(b"k" * size), answer.split()
    for kind, start, end in zip(parts[::3], map(int, parts[1::3]), map(int, parts[2::3]), strict=True):
        kinds[start:end] = kind.encode() * len(kinds[start:end])
    return kinds


def _ask(command: tuple[str, ...], language: Language, texts: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}{language.extensions[0]}") for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        Path(folder, "list").write_text("\n".join(map(str, paths)), encoding="utf-8")
        arguments = [*command[:-1], str(_FOLDER / command[-1]), "list"]
        environment = os.environ | {"LC_ALL": "C.UTF-8"}
        return subprocess.check_output(arguments, cwd=folder, env=environment, text=True).splitlines()


def _read(paths: list[Path], most: int, language: Language) -> dict[str, Path]:
    """Different texts, drawn at random."""
    found: dict[str, Path] = {}
    for path in random.Random(0).sample(paths, len(paths)):
        text = _ASTRAL.sub("\ufffd", decode(path.read_bytes()))
        if text.strip() and len(found) < most:
            found[text.replace("\t", " ") if language.name == "r" else text] = path  # R's columns have tab stops.
    return found


def measure(command: tuple[str, ...], language: Language, files: dict[str, Path]) -> dict[str, Any]:
    answers = zip(files, _ask(command, language, list(files)), strict=True)
    valid = {text: answer for text, answer in answers if answer != "invalid"}
    started, differences = time.process_time(), []
    for text in valid:
        language.lex(text)
    seconds = time.process_time() - started
    for text, answer in valid.items():
        if (own := ours(language, text)) != (other := _theirs(answer, len(text))):
            places = (at for at, sign in enumerate(text) if own[at] != other[at] and not sign.isspace())
            if (at := next(places, None)) is not None:
                differences.append(
                    f"{files[text]}:{text.count(chr(10), 0, at) + 1} {text[max(at - 40, 0) : at + 40]!r}"
                )
    return {
        "files": len(valid),
        "megabytes": round(size := sum(map(len, valid)) / 1e6, 1),
        "refused_by_the_tokenizer": len(files) - len(valid),
        "agree": len(valid) - len(differences),
        "cpu_megabytes_a_second": round(size / max(seconds, 1e-9), 1),
        "differences": differences[:_SHOWN],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path, help="a folder of source files")
    parser.add_argument("--files", type=int, default=3000, help="the most to draw in each language")
    parser.add_argument("--python", default="python3.13")
    parser.add_argument("--only", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    arguments = parser.parse_args()
    commands = {
        "python": (arguments.python, "-IWignore", "spans.py"),
        "java": ("java", "-XX:TieredStopAtLevel=1", *_EXPORTS, "Spans.java"),
        **dict.fromkeys(("javascript", "typescript", "typescriptreact"), _NODE),
        "go": ("go", "run", "spans.go"),
        "r": ("Rscript", "spans.R"),
    }
    paths: dict[str, list[Path]] = {}
    for path in sorted(path for folder in arguments.folders for path in folder.rglob("*")):
        if (
            (language := BY_EXTENSION.get(path.suffix.lower()))
            and path.is_file()
            and path.stat().st_size <= LARGEST_FILE
        ):
            paths.setdefault(language.name, []).append(path)
    names = [name for name in arguments.only if name in paths and name in commands and shutil.which(commands[name][0])]
    result = {
        name: measure(commands[name], LANGUAGES[name], _read(paths[name], arguments.files, LANGUAGES[name]))
        for name in names
    }
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
