# Five robots, whose apples regrow only near other apples.
world: harvest
agents: 5
policy: random
learning:
  algorithm: a3c
  steps: 1000000
  worlds: 32
  gamma: 0.97
  td_lambda: 0.9
  rate: 0.002
