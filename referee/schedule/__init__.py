"""Settings, and the designs that turn entries into match records."""
