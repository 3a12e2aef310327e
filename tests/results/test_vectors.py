import json

import pytest

from referee.game.hand import Hand
from referee.game.presets import PRESETS, resolve
from referee.game.rules import Rules
from referee.results.vectors import lines
from referee.results.vectors.situations import Watch, allowed

KEYS = ["rules", "players", "dealer", "hands", "starter", "stock", "steps"]
RESULT = ["ending", "winner", "penalties", "scores"]
TABLES = [
    pytest.param(name, size, marks=[pytest.mark.slow] if size > preset.players[0] else [])
    for name, preset in PRESETS.items()
    for size in sorted({preset.players[0], preset.players[-1]})
]


class Given:
    """Chance that only hands out the cards in a line."""

    def __init__(self, deck):
        self.orders = [deck]

    def shuffled(self, cards):
        assert sorted(cards) == sorted(self.orders[0])
        return self.orders.pop(0)


def replay(text):
    """Plays a line from its JSON alone, and gives the situations that it reached."""
    line = json.loads(text)
    assert list(line) == KEYS + RESULT
    del line["rules"]["card_values"]
    rules, first = Rules(players=line["players"], **line["rules"]), line["dealer"] + 1
    dealt = zip(*line["hands"][first:], *line["hands"][:first], strict=True)
    deck = [card for cards in dealt for card in cards] + [line["starter"], *line["stock"][::-1]]
    chance = Given(deck)
    hand = Hand(rules, line["dealer"], chance)
    watch = Watch(hand)
    for step in line["steps"]:
        assert (hand.seat, hand.legal) == (step["seat"], step["legal"])
        chance.orders = step.get("reshuffles", [])
        watch.play(step["move"])
        assert not chance.orders
    assert list(hand.outcome) == [line[key] for key in RESULT]
    return watch.reached


@pytest.mark.parametrize(("preset", "size"), TABLES)
def test_twenty_hands_replay_from_their_json_and_reach_every_situation(preset, size):
    rules = resolve(preset, size)
    texts = [json.dumps(vector.line) for vector in lines.covering(rules, "1")]
    assert len(texts) <= 20
    assert set().union(*map(replay, texts)) == set(allowed(rules))
    endings = {json.loads(text)["ending"] for text in texts}
    assert endings == {"won", "blocked" if rules.empty_stock == "pass" else "max_moves"}


def test_the_command_repeats_by_seed_and_names_what_too_few_hands_miss(referee):
    rules = '[rules]\npreset = "mau-mau"\nempty_stock = "end"\nmax_moves = 30\n'
    words = "rules", referee.write("t.toml", rules), "--table-size", 3, "--seed", 1, "--vectors"
    many, one = referee(*words, 30), referee(*words, 1)
    texts = many.stdout.splitlines()
    assert (len(set(texts)), many.stderr, one.stdout) == (30, "", texts[0] + "\n")
    assert {json.loads(text)["ending"] for text in texts} == {"won", "stock", "max_moves"}
    missing = set().union(*map(replay, texts)) - replay(one.stdout)
    assert missing
    assert all(name in " ".join(one.stderr.split()) for name in missing)
