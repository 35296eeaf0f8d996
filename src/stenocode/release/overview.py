"""The registry at a glance: as a table for the terminal, and as one page across all repositories."""

from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

import mlflow

from stenocode import pages, settings, storage
from stenocode.bundles import local_models, naming
from stenocode.bundles.manifest import REPORT
from stenocode.evaluation.headline import percent
from stenocode.evaluation.verdict import HELD
from stenocode.registry import tracking, versions
from stenocode.release import freshness
from stenocode.repos import identity
from stenocode.text_tables import columns

Row = dict[str, Any]
_NOTHING = "No model is registered yet; run `steno personalize SOURCE` or `steno train SOURCE`."
_METHOD = (
    "Keys saved are those of a simulated typist in free mode, after repairs, on lines that the model had not learned "
    "from. Exact lines needed no repair."
)
_IN_TREND = 6


def _source(row: Row) -> str:
    return str(row["source"] or row["repository"] or (f"{row['sources']:,} repositories" if row["sources"] else ""))


def _when(row: Row) -> str:
    return f"{datetime.fromisoformat(row['created']):%Y-%m-%d %H:%M}"


def _cells(row: Row) -> list[object]:
    found = row["headline"]
    shares = [f"{found[key]['value']:z.0%}" if found else "" for key in ("keys_saved", "accuracy")]
    return [
        *(row["name"], row["version"], "champion" * row["champion"], _source(row), (row["commit"] or "")[:8]),
        *(row["base_version"] or "", *shares, found["accuracy"]["n"] if found else "", _when(row)),
        "on hold" if row["on_hold"] else row["declined"] or "",
    ]


def text(rows: list[Row]) -> str:
    header = "NAME", "VERSION", "ALIAS", "SOURCE", "COMMIT", "BASE", "KEYS SAVED", "EXACT", "LINES", "CREATED", "NOTE"
    return columns([header, *map(_cells, rows)]) if rows else _NOTHING


def _concerns(rows: list[Row], champion: Row | None, base: int | None, held: list[Row]) -> list[str]:
    if champion is None:
        return ["It has no champion."]
    found, newest = ["It is on hold."] * champion["on_hold"], rows[-1]
    is_mended = (newest["declined"] or "").startswith(HELD) and newest not in held
    if newest["declined"] and not is_mended:
        found.append(f"Version {newest['version']} is not in use, since {newest['declined']}.")
    if base and champion["base_version"] not in (None, base):
        found.append(f"It is on version {champion['base_version']} of the base, whose champion is version {base}.")
    return found


def _report(client: mlflow.MlflowClient, champion: Row) -> str | None:
    here = local_models.current(champion["name"])
    if here and here.name == str(champion["version"]) and (here / REPORT).exists():
        return (here / REPORT).as_uri()
    return tracking.run_page(client, champion["run_id"])


def _facts(client: mlflow.MlflowClient, rows: list[Row], champion: Row) -> dict[str, object]:
    found, address = champion["headline"], _report(client, champion)
    served = [row for row in rows if row["headline"] and not row["declined"]][-_IN_TREND:]
    trend = [f"v{row['version']} {row['headline']['keys_saved']['value']:z.0%}" for row in served]
    version = f"version {champion['version']}, {_when(champion)} UTC"
    return {
        "Keys saved": percent(found["keys_saved"]) if found else "no figure",
        "Exact lines": found and f"{percent(found['accuracy'])} of {found['accuracy']['n']:,}",
        "Trend": " → ".join(trend) if len(trend) > 1 else None,
        "Champion": pages.link(version, address) if address else version,
        "Source": " at ".join(filter(None, [_source(champion), (champion["commit"] or "")[:8]])),
        "Name": pages.code(champion["name"]),
    }


def path() -> Path:
    return settings.home() / "reports" / "models.html"


def write() -> Path:
    """Those that need a look come first."""
    listed, held = [row for row in versions.listing() if row["name"] != naming.GATES], freshness.held()
    base = next((row["version"] for row in listed if row["name"] == naming.BASE and row["champion"]), None)
    groups: dict[str, list[tuple[str, dict[str, object]]]] = {"Need a look": [], "Repositories": [], "Base": []}
    with tracking.registry() as client:
        for name, own in groupby(listed, lambda row: str(row["name"])):
            rows = list(own)
            champion = next((row for row in rows if row["champion"]), None)
            concerns, is_base = " ".join(_concerns(rows, champion, base, held)), name == naming.BASE
            title = "The base model" if is_base else identity.short_name(rows[-1]["repository"] or _source(rows[-1]))
            facts = {"Note": concerns} | (_facts(client, rows, champion) if champion else {})
            group = "Need a look" if concerns else "Base" if is_base else "Repositories"
            groups[group].append((title or name, {key: value for key, value in facts.items() if value}))
    personal = {row["name"] for row in listed} - {naming.BASE}
    found = [row["headline"] for row in listed if row["champion"] and row["headline"] and row["name"] in personal]
    lead = f"Repositories with a model: {len(personal):,}. Models that need a look: {len(groups['Need a look']):,}."
    if saved := [each["keys_saved"]["value"] for each in found]:
        lead += f" At the median, a repository's model saves {median(saved):z.0%} of keys."
    page = pages.page(
        "Models",
        pages.lead(lead if listed else _NOTHING),
        pages.paragraph(f"{_METHOD} Brackets are 95% intervals. Written {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."),
        *(pages.section(title, pages.cards(sorted(each, key=str))) for title, each in groups.items() if each),
    )
    storage.write_text(path(), page)
    return path()
