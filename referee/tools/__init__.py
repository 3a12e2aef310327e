"""The commands that use a league or a bot, and keep no league of their own."""
