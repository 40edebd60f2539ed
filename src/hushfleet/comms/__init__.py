"""What robots say to each other, and the radio that carries it."""
