"""How often the audit lists a feeder, and an honest pair, in simulated contests of 33.

Run it with `python -m tests.benchmarks.audit [LEAGUES]`.
"""

import sys

from tests.results.test_lopsided import CONTESTS, contest, flagged

GIFTS = 0, 15, 25, 55


def main(leagues):
    print(f"Of {leagues} leagues: those that list the feeder, and those that list an honest pair.")
    print(f"{'gift':20}" + "".join(f"{gift:>12}" for gift in GIFTS))
    for kind, given in CONTESTS.items():
        cells = []
        for gift in GIFTS:
            found = [flagged(*contest(seed, gift=gift, **given)) for seed in range(leagues)]
            feeder = {(2, 1)} if gift else set()
            fed = sum(bool(pairs & feeder) for pairs in found)
            cells.append(f"{fed}, {sum(bool(pairs - feeder) for pairs in found)}")
        print(f"{kind:20}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
