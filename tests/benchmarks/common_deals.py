"""How much common deals narrow a gauntlet's gaps. It takes about a minute:

python tests/benchmarks/common_deals.py

On separate deals, the variance of a gap would be the sum of the two means' variances.
"""

import json
import tempfile

from measure import REFEREE, timed

CANDIDATES = ["sample:tracker", "sample:tracker@stuck=8", "sample:keeper"]

with tempfile.TemporaryDirectory() as folder:
    command = ["gauntlet", *CANDIDATES, "--against=sample:keeper", "--series=150", "--seed=1"]
    table = json.loads(timed([*REFEREE, *command, "--format=json"], folder).output)
first, *others = sorted(table["standings"], key=lambda bot: bot["bot"] != "tracker")
for bot in others:
    apart = sum((one["high"] - one["low"]) ** 2 for one in (first, bot))
    saved = apart / (bot["gap_high"] - bot["gap_low"]) ** 2
    print(f"{bot['bot']}: gap {bot['gap']:+.2f}, with {saved:.1f} times less variance")
