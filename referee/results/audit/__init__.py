"""Evidence of copied entries and arranged results."""
