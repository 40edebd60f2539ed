"""Scenarios: their keys, their loading, and the registry of what they can name."""
