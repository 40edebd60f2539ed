# Cleanup with the river three steps from the orchard, for quick experiments.
world: cleanup
map: cleanup-small
agents: 3
episode_steps: 200
policy: random
learning:
  algorithm: a3c
  steps: 2500000
  worlds: 32
  gamma: 0.97
  td_lambda: 0.9
  rate: 0.003
  team_share: 1 # cleaning mostly pays the others, so the robots learn from the team's mean reward
