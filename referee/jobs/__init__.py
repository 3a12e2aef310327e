"""What the commands that start bots do."""
