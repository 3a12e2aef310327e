"""A seed gives the same hands as in the first release, whose exports gave these digests."""

import pytest

from tests.support import digest_of_hands

RELEASED = [
    ("run keeper random --series 1 --rules classic", "e3c6751412ff452c"),
    ("run keeper dump random tracker --series 1 --rules eight-card", "7a76d6a60048b11f"),
    ("run keeper random --series 1 --rules target", "a89f37074d5bb311"),
    ("run keeper random --series 1 --rules last-card", "4ca6f9f01b4c14d0"),
    ("run keeper random --series 1 --rules mau-mau", "f6537c15d2376fe6"),
    ("run keeper dump random --series 1 --table-size 3 --rules switch", "e63ac4172fff37dc"),
    ("run keeper random --series 1 --rules countdown", "6d95020983d52251"),
    ("duel keeper random --series 11 --rules mau-mau", "a0e1f6e48cef313d"),
    ("duel keeper dump --series 1 --table-size 3", "cbe43b9a6baa8faa"),
]
SAMPLES = {"keeper", "dump", "random", "tracker"}


@pytest.mark.parametrize(("command", "digest"), RELEASED)
def test_a_seed_gives_the_released_hands(referee, command, digest):
    words = [f"sample:{word}" if word in SAMPLES else word for word in command.split()]
    referee(*words, "--seed=released", "--out=r.db")
    assert digest_of_hands(referee.export("r.db")) == digest
