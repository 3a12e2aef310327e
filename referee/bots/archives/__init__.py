"""Bots that are handed in as archives, or in folders of any shape."""
