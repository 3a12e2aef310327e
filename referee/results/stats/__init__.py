"""Means, errors and intervals."""
