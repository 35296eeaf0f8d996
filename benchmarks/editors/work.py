"""What there is to type: lines that real commits added, in checkouts as they were before those commits."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import stenocode
from benchmarks.keystrokes import check_out
from stenocode import progress
from stenocode.bundles import local_models, naming
from stenocode.datasets import cases
from stenocode.datasets.added_lines import AddedLine
from stenocode.datasets.code_lines import code_rows
from stenocode.evaluation import retyping
from stenocode.evaluation.metrics import Figure
from stenocode.languages import BY_EXTENSION, LANGUAGES
from stenocode.release import working_tree


@dataclass(frozen=True)
class Project:
    source: str
    repo: Path
    lines: list[tuple[AddedLine, Callable[[str], bool]]]


@contextmanager
def new_home() -> Iterator[Path]:
    """With only the current base model in it. Yields a folder for checkouts."""
    base = local_models.find()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
        os.environ |= {"STENO_HOME": f"{work}/home", "XDG_STATE_HOME": f"{work}/state"}
        local_models.publish(naming.BASE, 1, base)
        yield Path(work).resolve()


def projects(sources: Sequence[str], commits: int, count: int, folder: Path) -> Iterator[Project]:
    """They share `count` lines, each in its commonest language."""
    for source in sources:
        found = max(retyping.read_commits(source, commits, local_models.find(), count, set()).lines.values(), key=len)
        lines = [line for line in found if Path(line.path).suffix.lower() in BY_EXTENSION][: count // len(sources)]
        check_out(source, commits, repo := Path(tempfile.mkdtemp(dir=folder), "repo"))
        working_tree.learn(repo, progress.say)
        language = LANGUAGES[lines[0].language]
        table = stenocode.load(repo).model.knowledge[language.name].tables.get("repository")
        words = cases.Words((), set(table.vocabulary if table else ()))
        nearby = ({word for row in code_rows(line.above, language) for word in row.words} for line in lines)
        yield Project(
            source, repo, [(line, cases.knows(language, words, near)) for line, near in zip(lines, nearby, strict=True)]
        )


def share(figure: Figure) -> str:
    return "{value:.1%} ({low:.1%} to {high:.1%})".format(**figure)
