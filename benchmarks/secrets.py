"""What redaction finds, what it hides in real code and how fast it is, with detect-secrets beside it as an oracle.

python -m benchmarks.secrets [SOURCE...] [--forms FILE] [--details FILE]

A SOURCE is a local folder or git repository. Each line of the forms file is a JSON object with the fields `language`,
`code` and `secret`. The oracle's online verification is off, so nothing leaves the machine.
"""

import argparse
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import polars as pl
from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings

from stenocode.corpus import repositories, shards
from stenocode.languages import named
from stenocode.languages.tokens import STRING
from stenocode.privacy import secrets
from stenocode.repos import sources

_VERIFICATION = "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
# Repeated, each of these keeps one rule as busy as it can be.
_WORST = [
    'password="a",',
    "password(",
    "password: ",
    "# pw a1b2c3 ",
    '"a1b2c3d4",',
    " -pa",
    "(a) values ('",
    "a0",
    "/[",
]


class File(NamedTuple):
    place: str
    language: str
    text: str


def _unredacted(names: Sequence[str], scratch: Path) -> Iterator[File]:
    """The files that the corpus would keep, read by its own code."""
    for name in names:
        survey = repositories.survey(repositories.Visit(sources.named(name), scratch, ""))
        if not isinstance(survey, repositories.Survey):
            raise SystemExit(survey.message)
        with mock.patch.object(secrets, "redact", lambda text, language: text):
            for shard in survey.pending:
                shards.read(shard)
        for part in survey.parts:
            rows = pl.read_parquet(part, columns=["path", "language", "text"], glob=False).drop_nulls().iter_rows()
            yield from (File(f"{name}/{path}", language, text) for path, language, text in rows)


def _oracle(file: File, scratch: Path) -> set[tuple[str, str]]:
    """The kind and the value of each finding."""
    path = scratch / f"scanned{named(file.language).extensions[0]}"
    path.write_text(file.text, encoding="utf-8")
    return {(found.type, found.secret_value) for found in scan_file(str(path)) if found.secret_value}


def _is_hidden(secret: str, redacted: str) -> bool:
    """A secret that the code splits over lines or literals counts only if its longer parts are gone too."""
    parts = [part for part in re.split(r"""["'`\r\n]+""", secret) if len(part.strip()) >= 6]
    return secrets.MARKER in redacted and not any(part in redacted for part in (secret, *parts))


def recall(forms: Sequence[dict[str, str]], scratch: Path, details: list[dict[str, Any]]) -> dict[str, Any]:
    counts = Counter({"forms": len(forms)})
    for form in forms:
        language, code, secret = named(form["language"]).name, form["code"], form["secret"]
        redacted = secrets.redact(code, language)
        ours = _is_hidden(secret, redacted)
        oracle = any(secret in value or value in secret for _, value in _oracle(File("", language, code), scratch))
        counts.update(
            hidden=int(ours),
            hidden_without_the_language=int(_is_hidden(secret, secrets.redact(code))),
            found_by_oracle=int(oracle),
            found_by_oracle_alone=int(oracle and not ours),
        )
        if not ours:
            details.append({"kind": "missed form", "language": language, "text": redacted})
    return {**counts, "recall": counts["hidden"] / max(1, len(forms))}


def literals(files: Sequence[File], details: list[dict[str, Any]]) -> dict[str, Any]:
    """A literal counts if any part of it is hidden, rightly or not."""
    total, hidden = Counter[str](), Counter[str]()
    for file in files:
        spans, end = secrets.find(file.text, file.language), 0
        for kind, token in named(file.language).lex(file.text):
            start, end = end, end + len(token)
            if kind == STRING:
                total[file.language] += 1
                if any(first < end and start < last for first, last in spans):
                    hidden[file.language] += 1
                    before = file.text[max(0, start - 80) : start].rpartition("\n")[2].lstrip()
                    details.append({"kind": "hidden", "place": file.place, "before": before, "text": token[:200]})
    by_language = {name: {"literals": total[name], "hidden": hidden[name]} for name in sorted(total)}
    return {
        "literals": total.total(),
        "hidden": hidden.total(),
        "share": hidden.total() / max(1, total.total()),
    } | by_language


def against_oracle(files: Sequence[File], scratch: Path, details: list[dict[str, Any]]) -> dict[str, Any]:
    found, kept, seconds = 0, Counter[str](), 0.0
    for file in files:
        start = time.process_time()
        findings = _oracle(file, scratch)
        seconds += time.process_time() - start
        found += len(findings)
        redacted = secrets.redact(file.text, file.language)
        for kind, value in sorted(findings):
            if redacted.count(value) >= file.text.count(value):
                kept[kind] += 1
                details.append({"kind": f"kept, but the oracle says {kind}", "place": file.place, "text": value[:200]})
    speed = _megabytes(files) / max(seconds, 1e-9)
    return {"findings": found, "that_we_keep": dict(kept), "megabytes_per_cpu_second": speed}


def _megabytes(files: Sequence[File]) -> float:
    return sum(len(file.text.encode()) for file in files) / 1e6


def _cpu_seconds(files: Sequence[File]) -> float:
    start = time.process_time()
    for file in files:
        secrets.redact(file.text, file.language)
    return time.process_time() - start


def worst_case() -> dict[str, float]:
    """Ten times the text takes ten times as long if the rules are linear."""
    times = [
        [_cpu_seconds([File("", language, piece * (size // len(piece)))]) for size in (20_000, 200_000)]
        for piece in _WORST
        for language in ("python", "javascript")
    ]
    return {
        "slowest_megabytes_per_cpu_second": 0.2 / max(large for _, large in times),
        "highest_time_ratio_for_ten_times_the_text": max(large / max(small, 1e-3) for small, large in times),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", metavar="SOURCE", nargs="*", help="a local folder or git repository")
    parser.add_argument("--forms", type=Path, help="JSON Lines with the fields language, code and secret")
    parser.add_argument("--details", type=Path, help="write each miss and each hidden literal here, unredacted")
    parser.add_argument("--no-oracle", action="store_true", help="do not run detect-secrets on the sources")
    arguments = parser.parse_args()
    if not (arguments.sources or arguments.forms):
        parser.error("give a SOURCE or --forms")
    result: dict[str, Any] = {}
    details: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder, default_settings() as settings:
        settings.disable_filters(_VERIFICATION)
        settings.disable_plugins("IPPublicDetector")  # An address is no credential.
        scratch = Path(folder).resolve()
        if files := list(_unredacted(arguments.sources, scratch / "corpus")):
            result["files"], result["megabytes"] = len(files), _megabytes(files)
            result["megabytes_per_cpu_second"] = _megabytes(files) / _cpu_seconds(files)
            result["worst_case"] = worst_case()
            result["literals"] = literals(files, details)
            if not arguments.no_oracle:
                result["oracle"] = against_oracle(files, scratch, details)
        if arguments.forms:
            lines = arguments.forms.read_text(encoding="utf-8-sig").split("\n")
            result["forms"] = recall([json.loads(line) for line in lines if line.strip()], scratch, details)
    if arguments.details:
        arguments.details.write_text("".join(json.dumps(detail) + "\n" for detail in details), encoding="utf-8")
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
