"""The game itself. Pure: no I/O, no clock, and no import from the rest of the package."""
