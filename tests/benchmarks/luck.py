"""What `--luck` costs and what it saves, on one core. It takes about 45 minutes, mostly Countdown:

python tests/benchmarks/luck.py [PRESET | instant | search]...
"""

import json
import os
import sys
import tempfile

from measure import REFEREE, timed

from referee.game.presets import PRESETS, resolve
from referee.game.rules import RulesError

ONE_CORE = {max(os.sched_getaffinity(0))}
LOAD = [sys.executable, "-c", "import referee.results.luck.positions"]


def measure(label, bots, *options):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        run = [*REFEREE, "run", *bots, *options, "--seed=1", "--out=a.db", "--format=json"]
        played = timed(run, folder, ONE_CORE)
        pairs = [*REFEREE, "table", "a.db", "--view=pairs", "--format=json"]
        real, lucky, cached = (
            timed(pairs + luck, folder, ONE_CORE) for luck in ([], ["--luck"], ["--luck"])
        )
    hands, weighing = json.loads(played.output)["hands"], lucky.seconds - cached.seconds
    less = (width(real, bots) / width(lucky, bots)) ** 2
    gain = less * played.seconds / (played.seconds + weighing)
    print(
        f"{label}: {hands:,} hands, variance {less:.1f} times less, "
        f"{weighing / hands * 1000:.1f} ms a hand to weigh and "
        f"{played.seconds / hands * 1000:.1f} to play, so an answer comes {gain:.2f} times as fast",
        flush=True,
    )


def width(table, bots):
    rivals = {bot.removeprefix("sample:") for bot in bots[:2]}
    pairs = json.loads(table.output)["pairs"]
    [pair] = [one for one in pairs if {one["bot"], one["other"]} == rivals]
    return pair["high"] - pair["low"]


timed(LOAD, ".")
print(f"loading the compiled kernel: {min(timed(LOAD, '.').seconds for _ in range(5)):.2f} s")
wanted = sys.argv[1:] or [*PRESETS, "instant", "search"]
for preset in filter(wanted.__contains__, PRESETS):
    for seats in (2, 4):
        try:
            rules = resolve(preset, seats)
        except RulesError:
            continue
        if not rules.target:
            bots = ["sample:tracker", "sample:keeper", "sample:dump", "sample:dump"][:seats]
            series = 60 if rules.countdown else 400 // seats
            options = f"--rules={preset}", f"--table-size={seats}", f"--series={series}"
            measure(f"{preset} for {seats}", bots, *options)
if "instant" in wanted:
    measure("keeper against dump", ["sample:keeper", "sample:dump"], "--series=200")
if "search" in wanted:
    measure("search against keeper", ["sample:search", "sample:keeper"], "--series=30")
