# Harvest with two patches of apples, for quick experiments.
world: harvest
map: harvest-small
agents: 3
episode_steps: 200
policy: random
learning:
  algorithm: a3c
  steps: 1000000
  worlds: 32
  gamma: 0.97
  td_lambda: 0.9
  rate: 0.002
