# Five robots, whose apples grow only while someone cleans the river.
world: cleanup
agents: 5
policy: random
