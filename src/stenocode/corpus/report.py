"""The corpus report: what came in, what was dropped and why, and how far the two sides overlap."""

from collections import Counter

import polars as pl

from stenocode import pages as html
from stenocode.corpus.filters import REASONS
from stenocode.corpus.snapshot import Snapshot

_MOST_ROWS = 500
_EXAMPLES = 5


def overlap(snapshot: Snapshot) -> str:
    measured = snapshot.overlap
    if {repository.split for repository in snapshot.repositories if repository.files} != {"train", "test"}:
        return "All kept files are on one side, so train and test do not overlap."
    sampled = measured["sampled_test_shingles"]
    return (
        f"{measured['test_files_also_in_train']:,} of {measured['test_files']:,} test files had a duplicate in train, "
        f"and were dropped. Of {sampled:,} sampled five-word runs in the kept test files, "
        f"{measured['shingles_also_in_train'] / max(1, sampled):.1%} also occur in train."
    )


def page(snapshot: Snapshot, verdicts: pl.DataFrame) -> str:
    left = snapshot.files + sum(snapshot.dropped.values())
    funnel: list[tuple[object, ...]] = [("found", "", "", f"{left:,}")]
    for reason, count in snapshot.dropped.items():
        left -= count
        funnel.append((reason, REASONS[reason], f"{count:,}", f"{left:,}"))
    examples = verdicts.drop_nulls("reason").sort("reason", "repository", "path")
    examples = examples.group_by("reason", maintain_order=True).head(_EXAMPLES)
    sizes = Counter(repository.family for repository in snapshot.repositories)
    listed = sorted(snapshot.repositories, key=lambda r: (-sizes[r.family], r.family, r.id))[:_MOST_ROWS]
    return html.page(
        "Corpus",
        html.paragraph(
            f"{snapshot.files:,} files kept from {len(snapshot.repositories):,} repositories in {len(sizes):,} "
            f"families, with {snapshot.redactions:,} possible secrets redacted. Digest {snapshot.digest[:16]}."
        ),
        html.table(
            ("Language", "Files", "MB"),
            [(name, f"{n['files']:,}", f"{n['size_bytes'] / 1e6:,.1f}") for name, n in snapshot.languages.items()],
        ),
        html.section(
            "Funnel",
            html.table(("Reason", "Meaning", "Dropped", "Left"), funnel),
            html.bar_plot("Files", {"kept": snapshot.files, **snapshot.dropped}),
        ),
        html.section("Overlap between train and test", html.paragraph(overlap(snapshot))),
        html.section(
            f"Repositories ({len(listed):,} of {len(snapshot.repositories):,})",
            html.table(
                ("Source", "Family", "Split", "Files", "Licence", "Commit"),
                [(r.source, r.family, r.split, r.files, r.licence or "", (r.commit or "")[:10]) for r in listed],
            ),
        ),
        html.section(
            f"Skipped repositories ({len(snapshot.skipped):,})",
            *(html.paragraph(skipped.message) for skipped in snapshot.skipped[:_MOST_ROWS]),
        ),
        html.section(
            "Examples of dropped files",
            html.paragraph("Look up any other file with: steno corpus --why PATH"),
            html.table(
                ("Reason", "Repository", "Path", "Detail"),
                [(r["reason"], r["repository"], html.code(r["path"]), r["detail"]) for r in examples.to_dicts()],
            ),
        ),
    )
