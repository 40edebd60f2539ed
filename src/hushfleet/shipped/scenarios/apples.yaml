# Two robots collect ten apples on an 8 x 8 map.
world: apples
agents: 2
policy: random
learning:
  steps: 500000
  hidden: [96, 96]
  batch: 128
  rate: 0.004
  target_rate: 0.4
  reward_scale: 0.2
  exploration: 0.02
  prioritised: true
