"""The flows that run on a schedule. They have no parameters, and read the config file when they start."""

from stenocode import config, storage
from stenocode.bundles import naming
from stenocode.errors import StenoError
from stenocode.flows.declare import flow
from stenocode.flows.gates import gates
from stenocode.flows.refresh import refresh_all
from stenocode.flows.train import train
from stenocode.release.base import Options
from stenocode.tasks import summaries, versions
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.gates import has_new_events, ingest_events

_NO_BASE = "The config file names no sources for the base model."


@flow
def catch_up() -> None:
    """Refresh every configured repository, for pushes that were missed, and every model on an older base."""
    with storage.locked_if_free("catch-up") as free:
        if not free:
            return summaries.show("An earlier run is still catching up.")
        rows = refresh_all([*config.load().repositories, *versions.find_behind_base()])
    failed = [row for row in rows if row["status"] == "failed"]
    summaries.show(f"{len(rows) - len(failed)} of {len(rows)} repositories are up to date.", failed)
    if failed:
        raise StenoError(f"{len(failed)} of {len(rows)} repositories failed. {failed[0]['message']}")


@flow
def refresh_corpus() -> None:
    """Read what has changed in the base model's sources, so that training starts from there."""
    if not (base := config.load().base):
        return summaries.show(_NO_BASE)
    found = build_corpus(base.sources, base.crawl)
    message = f"{len(found.repositories):,} repositories, {found.read:,} new or changed; {found.files:,} files."
    summaries.show(message, [vars(each) for each in found.skipped], {"Report": found.report.as_uri()})


@flow
def train_base() -> None:
    """Train the base model if its code or settings have changed."""
    if not (base := config.load().base):
        return summaries.show(_NO_BASE)
    train.fn(base.sources, base.crawl, base.recipe, Options(effort=base.effort))


@flow
def ingest_telemetry() -> None:
    """Move the editors' event files into the database."""
    tally = ingest_events()
    summaries.show(f"{tally['added']:,} new events, and {sum(tally['rejected'].values()):,} rejected.")


@flow
def fit_gates() -> None:
    """Fit the gates if there are new events."""
    ingest_events()
    if not has_new_events():
        return summaries.show("No event is new, so the gates stay as they are.")
    if "version" not in (result := gates.fn()):
        return summaries.show(result["message"])
    summaries.show_version(result["message"], naming.GATES, result["version"], result["report"])
