"""The rules again, on arrays and compiled, for playouts and learning. It never judges a game."""
