"""The stages of a personal model, of its fine-tuning and of a local layer, as tasks."""

from functools import partial
from pathlib import Path

from stenocode import settings
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import selection
from stenocode.evaluation.verdict import Verdict
from stenocode.registry import curves
from stenocode.release import comparison, fine_tuning, freshness, moves, personal, promotion, stages
from stenocode.repos import published
from stenocode.tasks.kinds import local, networked
from stenocode.training.backbone import runs
from stenocode.training.backbone.runs import Tuned


def _judge(snapshot: Snapshot, files: Path, bundle: Path) -> Path:
    return promotion.decide(bundle, partial(comparison.personal, snapshot, files))


def _fine_tune(name: str, base: Path, files: Path, minutes: float) -> Tuned:
    seen = selection.seen_files(stages.table(files))
    with curves.logged(name, {"minutes": minutes}) as log:
        return runs.finetune(runs.weights_of(base), seen, minutes, settings.home() / "training" / name, log)


def _judge_tuned(snapshot: Snapshot, files: Path, bundle: Path, over_base: Verdict) -> Path:
    """It has beaten the base's backbone, but the champion may have an earlier tuned one."""

    def compare(new: Path, champion: Path) -> Verdict:
        return comparison.personal(snapshot, files, new, champion, True) if freshness.is_tuned(champion) else over_base

    return promotion.decide(bundle, compare)


find_published = networked("find-published", published.of)
find_name = networked("find-name", moves.name_for)
note_addresses = networked("note-addresses", moves.note)
find_starts = networked("choose-base", freshness.starts)
pass_over_if_worse = networked("pass-over-base", freshness.pass_over_if_worse)
select = local("select-files", personal.select)
count = local("count", personal.count)
evaluate = local("evaluate", personal.evaluate)
assemble = local("assemble", personal.assemble)
judge = networked("judge", _judge)
build_layer = local("build-local-layer", personal.build_layer)

can_be_tuned = networked("check-champion", freshness.can_be_tuned)
find_tuning = networked("find-earlier-tuning", freshness.tuning_done)
fine_tune = networked("fine-tune", _fine_tune)
export_tuned = local("export-backbone", fine_tuning.export)
judge_backbone = local("judge-backbone", fine_tuning.judge)
assemble_tuned = local("assemble", fine_tuning.assemble)
judge_tuned = networked("judge", _judge_tuned)
note_tuning = networked("note-tuning", freshness.note_tuning)
