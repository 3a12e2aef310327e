"""Hands for testing an engine in another language, played by the engine that judges."""
