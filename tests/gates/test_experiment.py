import numpy as np
import pytest

from stenocode.gates.gatekeeper import arm
from stenocode.training.gates import ab_tests

METRICS = ("generations", "rocc", "accept_rate", "cancel_rate")


def people(luck, count, generations=1.0, acceptance=1.0):
    """They differ widely in how much they type and how much they accept, as real people do."""
    generated = luck.lognormal(6, 0.8, count)
    shown = (generated * luck.uniform(0.3, 0.7, count)).astype(int) + 1
    accepted = luck.binomial(shown, np.minimum(luck.beta(6, 14, count) * acceptance, 1))
    totals = {
        "generations": generated * generations,
        "shown": shown,
        "accepted": accepted,
        "cancelled": luck.binomial(shown - accepted, luck.beta(2, 8, count)),
        "completed_chars": accepted * 8,
        "written_chars": generated * luck.uniform(5, 8, count),
    }
    return [dict(zip(totals, values, strict=True)) for values in zip(*totals.values(), strict=True)]


@pytest.mark.parametrize("users", [8, 40])
def test_equal_arms_are_called_different_about_one_time_in_twenty(users):
    luck = np.random.default_rng(users)
    runs = [ab_tests.compare(people(luck, users), people(luck, users)) for _ in range(400)]
    rates = [np.mean([run[name]["significant"] for run in runs]) for name in METRICS]
    assert 0.03 <= np.mean(rates) <= 0.07 and max(rates) <= 0.085, rates


def test_a_planted_effect_is_found():
    luck = np.random.default_rng(0)
    runs = [ab_tests.compare(people(luck, 60), people(luck, 60, 0.8, 1.4)) for _ in range(40)]
    for name, planted in {"generations": -0.2, "accept_rate": 0.4}.items():
        assert np.mean([run[name]["significant"] for run in runs]) >= 0.9
        assert np.mean([run[name]["change"] for run in runs]) == pytest.approx(planted, abs=0.04)


def test_a_few_users_get_no_verdict():
    luck = np.random.default_rng(0)
    result = ab_tests.compare(people(luck, 3), people(luck, 30, 0.1))["generations"]
    assert result["change"] < -0.8 and (result["interval"], result["significant"]) == (None, False)


def test_assignment_is_stable_even_and_fresh_for_each_experiment():
    assert [arm("trial", user) for user in "abcd"] == ["control", "control", "treatment", "control"]
    first, second = (np.array([arm(name, str(user)) == "control" for user in range(4000)]) for name in "xy")
    assert [first.mean(), (first == second).mean()] == pytest.approx([0.5, 0.5], abs=0.03)
