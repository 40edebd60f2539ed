"""The lifelong planner: a short window of paths, improved and rolled forward one step at a time."""
