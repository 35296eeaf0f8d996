"""How often the check of a line's grammar refuses real lines, how many broken ones it finds, and how fast it is.

python -m benchmarks.grammar FOLDER... [--mutants N] [--details FILE]

A mutant is a real line with a keyword for a name, a name for a keyword, or a keyword for another with its first
letter, or with its ending added or left out. It counts as broken if its file parsed before and no longer does, by
Python's `ast`, `node` (with `typescript` on NODE_PATH), `java`, `go` or `Rscript`. Recall is left out for a language
whose program is missing.
"""

import argparse
import ast
import json
import random
import shutil
import subprocess
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from stenocode.corpus import filters
from stenocode.decoding import decode, with_line_feeds
from stenocode.engine.counts.symbols import symbols
from stenocode.languages import BY_EXTENSION, LANGUAGES, Language
from stenocode.languages.grammar import can_parse
from stenocode.languages.tokens import COMMENT, INNER_NEWLINE, NEWLINE, OPERATOR, SPACE, WORD, Token

_MUTATED_CHARS = 8000  # Larger files give no mutants, since each is parsed whole.
_NODE = """const fs = require("fs"), vm = require("vm");
const parses = (make) => { try { make(); return true; } catch { return false; } };
for (let i = 0; i < process.argv[2]; i++) {
  const text = fs.readFileSync(`${i}.txt`, "utf8");
  console.log(parses(() => vm.compileFunction(text)) || parses(() => new vm.SourceTextModule(text)));
}"""
_JAVA = """import javax.tools.*;
class Oracle { public static void main(String[] count) throws Exception {
  var compiler = ToolProvider.getSystemJavaCompiler();
  var files = compiler.getStandardFileManager(null, null, null);
  for (int i = 0; i < Integer.parseInt(count[0]); i++) {
    var found = new DiagnosticCollector<JavaFileObject>();
    var task = compiler.getTask(null, files, found, null, null, files.getJavaFileObjects(i + ".java"));
    ((com.sun.source.util.JavacTask) task).parse();
    System.out.println(found.getDiagnostics().stream().noneMatch(d -> d.getKind() == Diagnostic.Kind.ERROR));
}}}"""
_R = """for (i in seq_len(as.integer(commandArgs(TRUE))) - 1)
  writeLines(tryCatch({ parse(paste0(i, ".txt")); "true" }, error = function(e) "false"))"""
_TYPESCRIPT = """const fs = require("fs"), ts = require("typescript");
const extension = fs.existsSync("0.ts") ? "ts" : "tsx";
for (let i = 0; i < process.argv[2]; i++) {
  const name = `${i}.${extension}`;
  console.log(!ts.createSourceFile(name, fs.readFileSync(name, "utf8"), 99).parseDiagnostics.length);
}"""
_GO = """package main
import ("fmt"; "go/parser"; "go/token"; "os"; "strconv")
func main() {
  count, _ := strconv.Atoi(os.Args[1])
  for i := 0; i < count; i++ {
    _, err := parser.ParseFile(token.NewFileSet(), fmt.Sprint(i, ".txt"), nil, 0)
    fmt.Println(err == nil)
}}"""
# The command, its script, and the extension of the files that it reads.
_ORACLES = {
    "javascript": (["node", "--experimental-vm-modules", "oracle.cjs"], _NODE, "txt"),
    "java": (["java", "-XX:TieredStopAtLevel=1", "Oracle.java"], _JAVA, "java"),
    "typescript": (["node", "oracle.cjs"], _TYPESCRIPT, "ts"),
    "typescriptreact": (["node", "oracle.cjs"], _TYPESCRIPT, "tsx"),
    "go": (["go", "run", "oracle.go"], _GO, "txt"),
    "r": (["Rscript", "oracle.R"], _R, "txt"),
}


class Line(NamedTuple):
    file: str
    start: int
    tokens: list[Token]
    bracket: str
    previous: str

    def text(self) -> str:
        return "".join(text for _, text in self.tokens)


def lines(language: Language, file: str) -> Iterator[Line]:
    brackets, previous, start, tokens = [""], "", 0, []
    for token in language.lex(file + "\n"):
        if token[0] not in (NEWLINE, INNER_NEWLINE):
            tokens.append(token)
            continue
        line = Line(file, start, tokens, brackets[-1], previous)
        if found := symbols(tokens):
            yield line
        for previous in found:
            if previous in (" (", " [", " {"):
                brackets.append(previous[1])
            elif previous in (" )", " ]", " }") and brackets[-1]:
                brackets.pop()
        start, tokens = start + len(line.text()) + len(token[1]), []


def mutant(language: Language, line: Line, rng: random.Random) -> tuple[str, Line] | None:
    tokens = list(line.tokens)
    code = [index for index, (kind, _) in enumerate(tokens) if kind not in (SPACE, COMMENT)]
    if language.endings and rng.random() < 0.1:
        kind, last = tokens[code[-1]]
        ending = [] if last in language.endings else [(kind, last), (OPERATOR, rng.choice(language.endings))]
        tokens[code[-1] : code[-1] + 1] = ending
        return "ending", line._replace(tokens=tokens)
    at = rng.choice(code)
    kind, word = tokens[at]
    keywords = sorted(other for other in language.keywords if other != word and other[0].lower() == word[0].lower())
    is_keyword = word in language.keywords
    options = keywords + [word + "_name"] * max(1, len(keywords)) * is_keyword
    if kind != WORD or not options:
        return None
    tokens[at] = WORD, rng.choice(options)
    change = f"{'keyword' if tokens[at][1] in keywords else 'name'}_for_{'keyword' if is_keyword else 'name'}"
    return change, line._replace(tokens=tokens)


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError):
        return False
    return True


def parse_all(language: Language, texts: list[str]) -> list[bool] | None:
    """Whether each text parses. None is run."""
    if language.name == "python":
        return [_is_python(text) for text in texts]
    if language.name not in _ORACLES or not texts or not shutil.which(_ORACLES[language.name][0][0]):
        return None
    command, script, extension = _ORACLES[language.name]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, command[-1]).write_text(script)
        for index, text in enumerate(texts):
            Path(folder, f"{index}.{extension}").write_text(text, encoding="utf-8")
        done = subprocess.run([*command, str(len(texts))], cwd=folder, capture_output=True, text=True, check=True)
    return [answer == "true" for answer in done.stdout.split()]


def _passes(language: Language, line: Line) -> bool:
    return can_parse(language, symbols(line.tokens), line.bracket, line.previous)


def _detail(language: Language, problem: str, line: Line) -> dict[str, str]:
    where = {"bracket": line.bracket, "previous": line.previous}
    return {"language": language.name, "problem": problem, **where, "line": line.text().strip()[:200]}


def recall(language: Language, real: list[Line], count: int, details: list[dict[str, str]]) -> dict[str, Any]:
    rng = random.Random(0)
    short = [line for line in real if len(line.file) <= _MUTATED_CHARS]
    tried = rng.choices(short, k=count * 5) if short else []
    made = [(line, *found) for line in tried if (found := mutant(language, line, rng))][:count]
    files = sorted({line.file for line, _, _ in made})
    texts = [old.file[: old.start] + new.text() + old.file[old.start + len(old.text()) :] for old, _, new in made]
    if (answers := parse_all(language, files + texts)) is None:
        return {}
    valid = {file for file, parses in zip(files, answers, strict=False) if parses}
    broken, found = Counter[str](), Counter[str]()
    for (old, change, new), parses in zip(made, answers[len(files) :], strict=True):
        if old.file in valid and not parses:
            is_found = not _passes(language, new)
            broken.update([change, "all"])
            found.update([change, "all"] * is_found)
            if not is_found:
                details.append(_detail(language, "missed", new))
    return {change: {"broken": total, "recall": round(found[change] / total, 3)} for change, total in broken.items()}


def measure(language: Language, files: list[str], mutants: int, details: list[dict[str, str]]) -> dict[str, Any]:
    real = [line for file in files for line in lines(language, file)]
    calls = [(language, symbols(line.tokens), line.bracket, line.previous) for line in real]
    started = time.process_time()
    passed = [can_parse(*call) for call in calls]
    seconds = time.process_time() - started
    details += [_detail(language, "refused", line) for line, passes in zip(real, passed, strict=True) if not passes]
    return {
        "lines": len(real),
        "refused": passed.count(False),
        "cpu_microseconds_a_line": round(1e6 * seconds / max(1, len(real)), 1),
        "mutants": recall(language, real, mutants, details) if mutants else {},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path, help="a folder of source files")
    parser.add_argument("--mutants", type=int, default=2000, help="how many to make in each language")
    parser.add_argument("--details", type=Path, help="write each refused real line and each missed mutant here")
    arguments = parser.parse_args()
    files: dict[str, list[str]] = {name: [] for name in LANGUAGES}
    for path in sorted(path for folder in arguments.folders for path in folder.rglob("*")):
        if (language := BY_EXTENSION.get(path.suffix.lower())) and path.is_file():
            text = with_line_feeds(decode(path.read_bytes()))
            if not filters.by_content(text, language.name):
                files[language.name].append(text)
    details: list[dict[str, str]] = []
    result = {name: measure(LANGUAGES[name], texts, arguments.mutants, details) for name, texts in files.items()}
    if arguments.details:
        arguments.details.write_text("".join(json.dumps(detail) + "\n" for detail in details), encoding="utf-8")
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
