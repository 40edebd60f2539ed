"""One step of a robot, and the robots that run a learned policy."""
