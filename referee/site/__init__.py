"""A league's site. It needs the extra named serve.

`server` starts everything. A request passes its rule in `access` and reaches a function in
`routes/`, which has the `Site` of `state` to work with. Slow work is done by child processes, all
run by `supervisor`: `pages/process` makes pages, `checker` checks one upload, and `player` plays
rounds. `pages/client` is the server's end of the first, and `background` of the other two.
"""
