# Five robots, whose apples regrow only near other apples.
world: harvest
agents: 5
policy: random
learning:
  algorithm: a3c
  steps: 2000000
  worlds: 32
  gamma: 0.99
  td_lambda: 0.95
  rate: 0.003
  team_share: 1 # robots that learn from their own apples strip the orchard
