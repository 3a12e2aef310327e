"""The results file: what it holds, and how it is read, written and migrated."""
