"""Stored hands, read back move by move."""
