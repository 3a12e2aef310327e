"""`referee check`: whether a bot follows the protocol."""
