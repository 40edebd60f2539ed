"""One node in each file. They only translate messages."""
