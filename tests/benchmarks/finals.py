"""Simulates default finals for three places, and prints how sound they are.

python -m tests.benchmarks.finals [CHECKOUT_OF_0f17f0b]
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.results.finals import measure

SIZES = [(30, 40, None), (120, 24, 50), (500, 8, 50)]  # students, finals, opponents


def shortfall_in(checkout, *size):
    here = Path(__file__).resolve().parent
    path = os.pathsep.join([str(Path(checkout).resolve()), str(here.parent / "results")])
    command = [sys.executable, str(here / "finals_before.py"), json.dumps(size)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}))


if __name__ == "__main__":
    for size in SIZES:
        print("\n{} students, {} finals, opponents = {}".format(*size))
        before, after = measure(*size)
        print(f"{'':24}{'no settling':>12}{'settled':>12}")
        for key, figure in after.items():
            print(f"{key:24}{f'{before[key]:.3f}' if key in before else '':>12}{figure:12.3f}")
        if sys.argv[1:]:
            print(f"{'shortfall in 0f17f0b':36}{shortfall_in(sys.argv[1], *size):12.3f}")
