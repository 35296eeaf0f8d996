"""A/B comparisons, with intervals by bootstrap over users."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from stenocode.errors import StenoError
from stenocode.telemetry import store
from stenocode.training.gates import effects
from stenocode.training.gates.effects import Numbers

LEAST_USERS = 5  # In each arm.
TOTALS = ("generations", "shown", "accepted", "cancelled", "completed_chars", "written_chars")
_SHOWN, _COMPLETED, _WRITTEN = map(TOTALS.index, ("shown", "completed_chars", "written_chars"))


def _metrics(totals: Numbers, by_text: bool) -> dict[str, Numbers]:
    generations, shown, accepted, cancelled, completed, written, users = np.moveaxis(totals, -1, 0)
    return {
        # Per amount of code, so that an arm with busier people does not seem to generate more.
        "generations": generations / written * 1000 if by_text else generations / users,
        "rocc": completed / written if by_text else written * np.nan,
        "accept_rate": accepted / shown,
        "cancel_rate": cancelled / shown,
    }


def compare(
    control: Sequence[dict[str, Any]], treatment: Sequence[dict[str, Any]], paired: bool = False
) -> dict[str, dict[str, Any]]:
    """The relative change in each metric, from users' totals. `paired` arms have the same users in the same order.

    The bootstrap gives the spread of the log of the ratio, and Student's t turns it into an interval. Plain
    percentiles are too narrow for a team's handful of users.
    """
    arms = [np.array([[*(user[name] for name in TOTALS), 1] for user in arm], float) for arm in (control, treatment)]
    # Other tools' tables may not count typing.
    by_text = all(arm[:, _WRITTEN].sum() > arm[:, _COMPLETED].sum() for arm in arms)
    # A few busy people can make up most of an arm. Kish's formula says how many equal ones they are worth.
    worth = min(arm[:, _SHOWN].sum() ** 2 / max((arm[:, _SHOWN] ** 2).sum(), 1) for arm in arms)
    worth = max(worth, 2)
    freedom = (worth - 1) * (1 if paired else 2)
    widening = stats.t.ppf(0.975, freedom) * np.sqrt(worth / (worth - 1))
    result = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        old, new = (_metrics(arm.sum(axis=0), by_text) for arm in arms)
        olds, news = (
            _metrics(effects.draws(len(arm), seed=0 if paired else seed) @ arm, by_text)
            for seed, arm in enumerate(arms)
        )
        for name in old:
            ratio, samples = new[name] / old[name], np.log(news[name] / olds[name])
            finite = samples[np.isfinite(samples)]
            ends = None
            if min(map(len, arms)) >= LEAST_USERS and len(finite) > 0.95 * len(samples):
                ends = ratio * np.exp(np.array([-1, 1]) * widening * finite.std()) - 1
            result[name] = {
                "control": effects.number(old[name]),
                "treatment": effects.number(new[name]),
                "change": effects.number(ratio - 1),
                "interval": None if ends is None else [effects.number(end) for end in ends],
                "significant": ends is not None and bool(ends[0] > 0 or ends[1] < 0),
            }
    return result


def experiments(db: store.Database, name: str | None = None) -> list[dict[str, Any]]:
    """Every A/B test in the events, the latest first. Simulated users make a test of their own."""
    users = [user for user in store.records(db, store.sql("user_totals")) if user["arm"] in ("control", "treatment")]
    latest = sorted(users, key=lambda user: -user["last_us"])
    found = []
    for experiment, simulated in dict.fromkeys((user["experiment"], user["simulated"]) for user in latest):
        members = [user for user in users if (user["experiment"], user["simulated"]) == (experiment, simulated)]
        arms = {arm: [user for user in members if user["arm"] == arm] for arm in ("control", "treatment")}
        if name in (None, experiment):
            found.append(
                {
                    "experiment": experiment,
                    "simulated": simulated,
                    "users": {arm: len(people) for arm, people in arms.items()},
                    "metrics": compare(arms["control"], arms["treatment"]) if all(arms.values()) else None,
                }
            )
    if name and not found:
        raise StenoError(f"No events belong to the experiment {name!r}; `steno gates report` lists those that exist.")
    return found
