"""What people read. Whatever a bot or a user wrote goes through `text` on its way here."""
