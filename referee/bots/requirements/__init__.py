"""The packages that a Python bot asks for in its requirements.txt."""
