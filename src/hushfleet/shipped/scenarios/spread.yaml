world: spread
agents: 3
policy: random
