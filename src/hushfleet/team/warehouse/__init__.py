"""The warehouse robot, which speaks only when surprised. docs/surprise.md explains the protocol."""
