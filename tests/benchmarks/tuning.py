"""How near `tune` brings five spoilt weights of `tracker` to the shipped ones. It takes minutes:

    python -m tests.benchmarks.tuning [SEED]

The three are then compared by a gauntlet of 10,000 hands each, on deals of its own.
"""

import json
import sys
import tempfile

from tests.benchmarks.measure import REFEREE, timed

SPOILT = "sample:tracker@own_suit=-1,answer=0.5,stuck=0,spend_wild=5,shed_in_danger=-0.5"


def main(seed="1"):
    common = ["--against", "sample:keeper", "--seed", seed, "--format", "json"]
    with tempfile.TemporaryDirectory() as folder:
        tuning = timed([*REFEREE, "tune", SPOILT, "--hands", "40000", *common], folder)
        tuned = json.loads(tuning.output)
        print(f"{tuned['hands']:,} hands in {tuning.seconds:.0f} s: {tuned['reference']}")
        bots = ["sample:tracker", tuned["reference"], SPOILT]
        table = timed([*REFEREE, "gauntlet", *bots, "--series", "500", *common], folder)
    for bot in json.loads(table.output)["standings"]:
        gap = "{gap:+.2f} ({gap_low:+.2f} to {gap_high:+.2f})".format(**bot)
        print(f"{bot['mean']:5.2f} a hand, gap {gap}  {bot['bot']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
