"""A site's second process, which does all that starts a bot or takes long.

`supervising` is the web process's side. The runner itself is the loop in `loop`, which plays the
league and has `chores` do everything else, on one pool of workers.
"""

from referee.site.runner.supervising import Audits, Runner

__all__ = ["Audits", "Runner"]
