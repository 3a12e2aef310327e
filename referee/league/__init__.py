"""Changes a league, and plays what it lacks."""
