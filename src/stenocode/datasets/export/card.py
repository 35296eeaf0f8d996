"""An export's card: Markdown under the YAML header that Hugging Face's `datasets` reads."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from stenocode.corpus.licences import PERMISSIVE
from stenocode.datasets.export import editor_events, folder, rows
from stenocode.datasets.export.request import ABBREVIATIONS, COMPLETIONS, SUBSTITUTIONS, TELEMETRY
from stenocode.text_tables import as_markdown, markdown_table

_ABOUT = {
    ABBREVIATIONS: "Lines of 5 to 80 characters, and what is typed for them, after Poesia and Goodman, *Pragmatic Code "
    "Autocomplete* (2021). The typists are simulated. In `letters`, each word of the language's set becomes its first "
    "letter. In `shorthand`, keywords and names that are used above become their initials or first two letters. In "
    "`free`, they are shortened in mixed ways, and capitals, spaces beside signs and the last closers are left out.",
    SUBSTITUTIONS: "Whole files with variable substitution, after Popov and others, *Time-Efficient Code Completion "
    "Model for the R Programming Language* (2021). Literal contents of R vectors are removed too.",
    COMPLETIONS: "Places in the code at which to complete a name or keyword, with the fields of that paper's "
    "evaluation set, RCED. They are drawn at random, and no person's editor recorded them.",
    TELEMETRY: "Requests that editors made of Stenocode, and what became of each. They hold no code, path, name, id or "
    "date, but they do hold each person's rhythm of typing. Rows that are `simulated` come from scripts.",
}
_LIMITS = """\
- Credentials that Stenocode's rules found read `<REDACTED>`. The rules can miss one, and names or addresses in strings
  and comments stay, so read what you publish.
- Vendored, generated and duplicate files are left out. A working tree was read with its uncommitted changes.
- A licence is read from the top of its repository, and single files may have another. Its text and copyright notice are
  not copied here."""


def warnings(manifest: dict[str, Any]) -> list[str]:
    """What whoever uses the export has to know."""
    sources, found = manifest["repositories"], []
    if others := sum(each["licence"] not in PERMISSIVE for each in sources):
        found.append(
            f"No permissive licence was found for {others:,} of {len(sources):,} repositories. "
            "Check their terms before you share this, or export with --permissive."
        )
    if len(splits := {each["split"] for each in sources}) == 1:
        found.append(
            f"Repositories are split whole, and all of these fall in `{splits.pop()}`. "
            "The column `held_out` divides the files instead."
        )
    return found


def counts(manifest: dict[str, Any]) -> list[tuple[str, ...]]:
    """Each dataset with its training and test rows."""
    return [(name, *(f"{n.get(split, 0):,}" for split in ("train", "test"))) for name, n in manifest["rows"].items()]


def _header(manifest: dict[str, Any]) -> str:
    """Its values are JSON, which is YAML too. The Hub takes only licences that it knows, in lower case."""
    licences = {each["licence"] for each in manifest["repositories"]}
    lines = [
        "pretty_name: Stenocode typing datasets",
        f"license: {json.dumps(sorted({each.lower() if each in PERMISSIVE else 'other' for each in licences}))}",
        "tags: [code]",
        "configs:",
    ]
    for name, splits in manifest["rows"].items():
        files = [{"split": split, "path": f"{name}/{split}-*.parquet"} for split in splits]
        lines += [f"- config_name: {name}", f"  data_files: {json.dumps(files)}"]
        # `datasets` names its cache after the configs and the folder's name, so they have to change with the rows.
        lines.append(f"  description: Digest {manifest['digest']}")
    return "\n".join(["---", *lines, "---"])


def _columns(columns: Iterable[Sequence[str]]) -> str:
    return markdown_table([("Column", "Meaning"), *((f"`{each[0]}`", each[-1]) for each in columns)])


def _dataset(name: str) -> str:
    if name == TELEMETRY:
        others = f"Stenocode's manual explains the others: {', '.join(f'`{each}`' for each in editor_events.KEPT)}."
        return f"## {name}\n\n{_ABOUT[name]}\n\n{_columns(editor_events.DERIVED.items())}\n\n{others}"
    return f"## {name}\n\n{_ABOUT[name]}\n\n{_columns(rows.COLUMNS[name])}"


def text(manifest: dict[str, Any]) -> str:
    sources = [
        [as_markdown(each[key] or "none") for key in ("repository", "commit", "licence", "family", "split", "files")]
        for each in manifest["repositories"]
    ]
    first, settings = next(iter(manifest["rows"])), manifest["settings"]
    lines = f"up to {most:,} lines" if (most := settings["lines_per_file"]) else "all its lines"
    parts = [
        _header(manifest),
        "# Stenocode typing datasets",
        f"Made by Stenocode {manifest['stenocode']}, in format {manifest['format']}. The digest is "
        f"`{manifest['digest']}`, and `{folder.MANIFEST}` has each file's SHA-256.",
        markdown_table([("Dataset", "Training rows", "Test rows"), *counts(manifest)]),
        *warnings(manifest),
        f'```python\ndatasets.load_dataset("<this folder>", "{first}")\n'
        f"""duckdb.sql("FROM '<this folder>/{first}/*.parquet'")\n```""",
        f"A file gives {lines}, and up to {settings['events_per_file']:,} completions. `{folder.VOCABULARY}` has each "
        "language's letters set and unmasked names, and the split that they were chosen on.",
        *map(_dataset, manifest["rows"]),
        f"## In every row of code\n\n{_columns(rows.OF_EVERY_ROW)}",
        "## Sources and licences\n\nEach row stays under the licence of its repository.",
        markdown_table([("Repository", "Commit", "Licence", "Family", "Split", "Files"), *sources]),
        f"## Limits\n\n{_LIMITS}",
    ]
    return "\n\n".join(parts) + "\n"
