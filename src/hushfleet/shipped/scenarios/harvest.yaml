# Five robots, whose apples regrow only near other apples.
world: harvest
agents: 5
policy: random
