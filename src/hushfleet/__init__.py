"""Hushfleet."""
