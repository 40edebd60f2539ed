# Five robots, whose apples grow only while someone cleans the river.
world: cleanup
agents: 5
policy: random
learning:
  algorithm: a3c
  steps: 1000000
  worlds: 32
  gamma: 0.97
  td_lambda: 0.9
  rate: 0.002
  team_share: 1 # cleaning mostly pays the others, so the robots learn from the team's mean reward
