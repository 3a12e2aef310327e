"""Which files make up a version of a bot, where they are, and whether they have changed."""
