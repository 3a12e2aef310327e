"""What the cards and the choices in stored hands were worth."""
