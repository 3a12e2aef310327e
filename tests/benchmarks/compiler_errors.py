"""How soon a compiler's error shows on an idle site, in each language that works here:

python -m tests.benchmarks.compiler_errors

The aim is 3 s. Each time is from sending a trial to reading its answer. Run it on two cores.
"""

import os
import tempfile
import time
from pathlib import Path

from referee.bots.languages import BUILT_IN, starter
from tests.served import open_league, served
from tests.support import Referee

IDLE = 'bots = ["sample:keeper", "sample:dump"]\nseries = 1\nsandbox = true\n'
TRIES = 3


def main():
    with tempfile.TemporaryDirectory() as folder:
        referee = Referee(Path(folder))
        (token,) = open_league(referee, "ann", settings=IDLE).values()
        with served(referee, "--submissions") as site:
            site.wait_for_languages()
            for offered in site.get("/api/languages").json()["languages"]:
                language, times = BUILT_IN[offered["name"]], []
                for number in range(TRIES):  # each differs, so that no answer can have been kept
                    source = f"{starter(language)}\n) {number}\n"
                    began = time.monotonic()
                    answer = site.tried(token, source, language.file)
                    times.append(time.monotonic() - began)
                    assert answer["line"] == source.count("\n"), answer
                print(f"{language.title}: {min(times):.1f} to {max(times):.1f} s", flush=True)
    print(f"load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
