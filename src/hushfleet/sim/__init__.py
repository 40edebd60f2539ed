"""Runs in one process, and simulated bases."""
