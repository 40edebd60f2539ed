world: taxi
agents: 2
passengers: 2
policy: random
