"""The finals of `finals.py` as release 0f17f0b settles them. That runs this in its checkout."""

import json
import sys
from statistics import fmean

from made_up_class import MadeUpClass
from msgspec.structs import replace
from referee.analysis.settling import further_play
from referee.analysis.standings import League
from tests.analysis.simulation import plan_for

from referee.schedule.matches import Table
from referee.schedule.plan import Settling


def shortfall(truth, opponents):
    names = {bot: f"bot{bot}" for bot in range(len(truth.means))}
    plan = replace(plan_for(len(names), 2, series=4, opponents=opponents), sequential=True)
    league, extra = League(plan, names, []), 0
    for table in plan.tables:
        truth.play(league, table, 4)
    while True:
        was, league = league, League(plan, names, [])
        truth.carry_over(was, league, extra)
        companies, series = further_play(league, Settling(3, 1, 100_000))
        if not (companies or series):
            return truth.shortfall(league)
        new = [Table(n, n, one, (1, 1)) for n, one in enumerate(companies, len(plan.tables))]
        plan = replace(plan, tables=[*plan.tables, *new])
        for number, more in (series | {table.number: 4 for table in new}).items():
            extra += truth.play(league, plan.tables[number], more)


if __name__ == "__main__":
    students, finals, opponents = json.loads(sys.argv[1])
    print(fmean(shortfall(MadeUpClass.of(students, seed), opponents) for seed in range(finals)))
