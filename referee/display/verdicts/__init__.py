"""The findings in words, for the terminal and the pages alike.

"Chance" is ordinary randomness. "Luck" is only what `--luck` measures and takes out.
"""

from referee.display.verdicts.entry import EntryVerdict, of_comparison, of_entry
from referee.display.verdicts.run import Verdict, of_run, title

__all__ = ["EntryVerdict", "Verdict", "of_comparison", "of_entry", "of_run", "title"]
