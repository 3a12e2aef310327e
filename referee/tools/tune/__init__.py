"""`referee tune`: a search for a bot's best parameters."""
