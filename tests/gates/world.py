"""Made-up people who use a real Gatekeeper."""

import random
from collections import namedtuple

from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.telemetry import consent, ingest, store

Answer = namedtuple("Answer", "text probability")
LINES = ["total = ", "    return self.", "print(first, ", "# a note abo", "for item in ite", 'name = "hel']


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


def likes_code(before, answer):
    """Nobody takes a suggestion inside a comment or a string, whatever the model thinks of it."""
    return 0.0 if "#" in before or '"' in before else 0.2 + 0.6 * answer.probability


def work(seed, requests=200, chance=likes_code, user=None, **options):
    """One editor's session. Returns its events."""
    if user:
        (consent.private_folder() / "user").write_text(user)
    luck, clock, events = random.Random(seed), Clock(), []
    clock.now += seed * 10_000
    keeper = Gatekeeper(clock, **{"gates": "none"} | options)
    for _ in range(requests):
        clock.now += luck.uniform(0.1, 2)
        keeper.typed(3)
        before, language = luck.choice(LINES), luck.choice(["python", "r"])
        answer = Answer("abc " * luck.randint(1, 6), luck.uniform(0.01, 1))
        wanted = luck.random() < chance(before, answer)
        event = keeper.begin("suggest", before, ")\n", language, model="steno-base/1", pause_ms=luck.randrange(900))
        if keeper.trigger(event) and keeper.filter(event, answer, 50.0):
            clock.now += 0.3
            outcome = "accepted" if wanted else luck.choice(["ignored", "ignored", "cancelled"])
            keeper.finish(event, outcome, len(answer.text) * wanted)
        events.append(event)
    keeper.close()
    return events


def stored(query="FROM events ORDER BY at_us, seq"):
    with store.connect() as db:
        ingest.ingest(db)
        return store.records(db, query)
