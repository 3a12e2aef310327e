"""A league of two rounds in which everything private is marked, to be searched for."""

import sqlite3
from contextlib import closing

BOT = """import sys
from referee.bot import run
print("{0}-LOG", file=sys.stderr)
turns = 0
def choose(view):
    global turns
    turns += 1
    if turns == 20:
        {1}
    return view.legal[{2}]
run(choose)
"""
LEAGUE = 'bots = ["uploads/*", "sample:dump"]\nseries = 4\nrules.hands = 2\nname = "Autumn"\n'
LEAGUE += "limits.move_ms = 10000\nlimits.faults_per_match = 100\n"
MARKS = ["ANN-LOG", "ANN-MOVE", "BOB-LOG", "BOB-SOURCE", "CAT-SOURCE", "EVE-LOG"]


def hand_in(referee, name, source):
    referee.write(f"uploads/{name}/bot.toml", 'command = "{python} PROGRAM.py"')
    referee.write(f"uploads/{name}/PROGRAM.py", source)


def play(referee):
    """ann makes illegal moves, bob crashes, cat never starts, and eve comes in round 2."""
    hand_in(referee, "ann", BOT.format("ANN", 'return "ANN-MOVE"', 0))
    hand_in(referee, "bob", BOT.format("BOB", 'raise ValueError("BOB-SOURCE")', -1))
    hand_in(referee, "cat", 'raise ValueError("CAT-SOURCE")')
    referee.write("uploads/STRAY.txt", "")
    referee.write("t.toml", LEAGUE)
    referee("run", "t.toml", "--out=r.db")
    hand_in(referee, "eve", BOT.format("EVE", "pass", 0))
    referee("update", "r.db")


def alter(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def unplay(path, which):
    """Puts these stored matches back on the queue, as if the run had stopped before them."""
    alter(path, f"INSERT INTO queue SELECT id, round FROM matches WHERE {which}")
    alter(
        path,
        "UPDATE rounds SET stored = stored - (SELECT count(*) FROM queue WHERE round = number)",
    )
    alter(path, "DELETE FROM summaries WHERE id IN (SELECT match FROM queue)")


def as_if_confined(path):
    """As the sandbox leaves it, with a new version of ann rejected."""
    refusal = """json('{"bot": "ann", "reason": "ANN-REASON", "output": "ANN-OUTPUT"}')"""
    sandbox = """json('{"extra": ["/EXTRA"]}')"""
    alter(path, f"UPDATE settings SET settings = json_set(settings, '$.sandbox', {sandbox})")
    alter(
        path,
        f"UPDATE entry_states SET state = json_set(state, '$.refusal', {refusal})"
        " WHERE entry = (SELECT id FROM entries WHERE name = 'ann')",
    )


def marks_in(text):
    return {mark for mark in [*MARKS, "ANN-REASON", "ANN-OUTPUT"] if mark in text}
