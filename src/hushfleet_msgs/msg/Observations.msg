# One step's observations for the robots that share a process, in the order of their numbers.

Observation[] observations
