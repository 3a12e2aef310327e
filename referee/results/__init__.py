"""The results file, and all that is computed from it alone."""
