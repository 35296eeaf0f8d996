"""The stages of a base model, as tasks."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from stenocode import settings
from stenocode.corpus.snapshot import Snapshot
from stenocode.registry import curves
from stenocode.release import base, comparison, losses, promotion
from stenocode.tasks.kinds import local, networked
from stenocode.training.backbone import runs
from stenocode.training.backbone.recipe import Recipe


def _prepare_backbone(recipe: Recipe, files: Path) -> Path:
    with curves.logged(recipe.backbone, asdict(recipe)) as log:
        return runs.prepare(recipe, base.training_table(files), settings.home() / "training", log)


def _judge(snapshot: Snapshot, files: Path, trial_counts: Path, bundle: Path) -> Path:
    return promotion.decide(bundle, partial(comparison.base, snapshot, files, trial_counts))


find_sources = networked("find-published", base.to_read)
refuse_outage = local("check-sources", losses.refuse_outage)
select = local("select-files", base.select)
prepare_backbone = networked("prepare-backbone", _prepare_backbone)
export = local("export-backbone", base.export)
fit = local("fit-rankers", base.fit)
count = local("count", base.count)
evaluate = local("evaluate", base.evaluate)
leave_unmeasured = local("skip-evaluation", base.leave_unmeasured)
assemble = local("assemble", base.assemble)
judge = networked("judge", _judge)
