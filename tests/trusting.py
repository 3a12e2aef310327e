"""Makes every bot that a test writes the user's own, as if each had been given `--trust`.

Most tests are about something else, and their bots report through files that a sandbox would hide.
A test of the default itself takes the `real_default` fixture. The manual's examples and
`referee.api` always get the real default.
"""

SWITCH = "TESTS_OWN_EVERY_BOT"  # which only the tests' own ways to start the command read
MODULE = "referee.league.sandboxing"
PROGRAM = f"""\
import os, runpy
if {SWITCH!r} in os.environ:
    import referee.bots.trust
    referee.bots.trust.is_own = lambda bot, matched=False: True
runpy.run_module("referee", run_name="__main__", alter_sys=True)
"""


def is_own(bot, matched=False):
    return True
