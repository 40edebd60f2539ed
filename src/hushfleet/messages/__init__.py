"""A dataclass for each message, and its CDR form."""
