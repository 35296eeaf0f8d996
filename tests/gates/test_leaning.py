"""A gate follows its user."""

from stenocode.gates.gatekeeper import Gatekeeper
from tests.gates.world import Answer


def is_shown(keeper, probability, is_preview=False, outcome="unknown"):
    event = keeper.begin("suggest", "x = ", "", "python", model="m/1")
    event.explored = False
    if shown := keeper.filter(event, Answer("name(value)", probability), 5, is_preview=is_preview):
        keeper.finish(event, outcome)
    return shown


def test_it_leans_to_what_this_person_takes_and_remembers_that():
    keeper = Gatekeeper()
    assert is_shown(keeper, 0.35, is_preview=True) and not is_shown(keeper, 0.27)
    for _ in range(250):
        is_shown(keeper, 0.5, is_preview=True, outcome="ignored")
        is_shown(keeper, 0.35, outcome="accepted")
    for each in (keeper, Gatekeeper()):
        assert not is_shown(each, 0.35, is_preview=True) and is_shown(each, 0.27)
    for each in (Gatekeeper(adapts=False), Gatekeeper(gates="threshold")):
        assert is_shown(each, 0.35, is_preview=True) and not is_shown(each, 0.27)


def test_a_sure_suggestion_is_shown_to_someone_who_takes_none():
    keeper = Gatekeeper()
    assert all(is_shown(keeper, 0.65, outcome="ignored") for _ in range(1000)) and not is_shown(keeper, 0.5)
