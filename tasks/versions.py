"""The tasks that read and change the registry."""

from collections.abc import Mapping
from pathlib import Path

from stenocode.registry import versions
from stenocode.release import freshness, promotion, retention
from stenocode.tasks import summaries
from stenocode.tasks.kinds import networked


def _register(bundle: Path, decision: Path, tags: Mapping[str, str]) -> promotion.Result:
    return promotion.release(bundle, decision, tags, summaries.current_run())


pull_champion = networked("pull-champion", versions.pull)
find_champion = networked("find-champion", promotion.sound_champion)
find_unchanged = networked("find-unchanged", freshness.unchanged)
find_behind_base = networked("find-models-on-old-bases", freshness.behind_base)
register = networked("register", _register)
prune = networked("prune", retention.prune_after_run)
