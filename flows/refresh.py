"""Bringing personal models up to date with nobody there to choose their settings."""

import random
from typing import Any

from stenocode import config, orchestration, progress
from stenocode.flows.declare import flow
from stenocode.flows.personalize import personalize
from stenocode.repos import identity
from stenocode.tasks import summaries


@flow
def refresh(source: str) -> dict[str, Any]:
    """Personalize at the repository's newest commit, with the abbreviation settings that its champion has."""
    chosen = config.load()
    minutes = chosen.personalize.budget if source in chosen.repositories else 0
    return personalize.fn(source, minutes)


def _attempt(source: str) -> dict[str, Any]:
    try:
        result = refresh(source)
    except Exception as error:  # Whatever is wrong with one repository, the others get their turn.
        result = {"status": "failed", "version": None, "message": orchestration.explain(error) or repr(error)}
    progress.say(f"{source}: {result['message']}")
    return {"source": source, **{key: result[key] for key in ("status", "version", "message")}}


@flow
def refresh_all(sources: list[str]) -> list[dict[str, Any]]:
    """Refresh each repository in a run of its own."""
    unique = list({identity.repository_id(source): source for source in reversed(sources)}.values())
    # In a new order each time, so that one that takes the whole process down cannot starve the same others.
    rows = sorted(map(_attempt, random.sample(unique, len(unique))), key=lambda row: str(row["source"]))
    failed = sum(row["status"] == "failed" for row in rows)
    summaries.show(f"{len(rows) - failed} of {len(rows)} repositories are up to date.", rows)
    return rows
