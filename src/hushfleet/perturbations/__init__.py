"""Changing a world: edits, schedules, sampling and distances."""
