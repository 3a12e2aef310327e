"""A person's games against bots.

`live` is one game as a web process holds it, and `lobby` is all those of a site. The bots are in
a worker of the runner's, which `hosting` describes. The two talk over a socket that is theirs
alone, so a move never waits for the runner's loop, and either ends the game by closing its end.
"""
