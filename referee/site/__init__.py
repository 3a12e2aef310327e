"""A league's site, which is two processes. It needs the extra named serve.

The web process reads, and inserts rows. `server` starts it. A request passes its rule in `access`
and reaches a function in `routes/`, which has the `Site` of `state` to work with. Whatever shows
results comes from a snapshot, and `pages/following` keeps that up to date.

The `runner` is its child, and does all that starts a bot: checks, trials and matches. The two meet
in the results file and the private folder.
"""
