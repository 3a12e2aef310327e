"""All that is worked out from a results file alone."""
