"""The bot that the editor begins with."""

import pytest

from referee.bots.languages import EDITORS_STARTER

STARTER = EDITORS_STARTER.read_text(encoding="utf-8")
PHONE_COLUMNS = 38


def test_no_line_wraps_on_a_phone():
    assert [line for line in STARTER.splitlines() if len(line) > PHONE_COLUMNS] == []


@pytest.mark.slow
def test_its_first_idea_wins_a_duel_of_a_trials_length(referee):
    with_idea = referee.write("idea.py", STARTER.replace("# points +=", "points +="))
    starter = referee.write("starter.py", STARTER)
    duel = referee("duel", with_idea, starter, "--seed", "b", "--max-hands", "2000")
    assert duel.stdout.startswith("idea is better than starter")
