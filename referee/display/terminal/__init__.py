"""Text, tables, CSV and JSON for the commands."""
