"""One bot process: its manifest, build, start, clock, logs, sandbox and stop."""
