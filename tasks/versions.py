"""The tasks that read and change the registry."""

from stenocode.registry import versions
from stenocode.release import freshness, promotion, retention
from stenocode.tasks.kinds import networked

pull_champion = networked("pull-champion", versions.pull)
find_champion = networked("find-champion", promotion.sound_champion)
find_unchanged = networked("find-unchanged", freshness.unchanged)
find_behind_base = networked("find-models-on-old-bases", freshness.behind_base)
register = networked("register", promotion.release)
prune = networked("prune", retention.prune_after_run)
