"""One running program: its start, clock, logs, sandbox and stop."""
