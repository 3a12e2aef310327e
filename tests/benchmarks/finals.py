"""Simulates default finals for three places, and prints how sound they are.

python -m tests.benchmarks.finals
"""

from tests.results.finals import measure

SIZES = [(30, 40, None), (120, 24, 50), (500, 8, 50)]  # students, finals, opponents


if __name__ == "__main__":
    for size in SIZES:
        print("\n{} students, {} finals, opponents = {}".format(*size))
        before, after = measure(*size)
        print(f"{'':24}{'no settling':>12}{'settled':>12}")
        for key, figure in after.items():
            print(f"{key:24}{f'{before[key]:.3f}' if key in before else '':>12}{figure:12.3f}")
