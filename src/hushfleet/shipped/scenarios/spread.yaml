# Three particles cover three landmarks. They cannot see or hear each other, but all compute one blueprint.
world: spread
agents: 3
steps: 1000
policy: spread
sensing: none
priors: true
learning:
  algorithm: qmix
  steps: 2000000
  worlds: 128
  hidden: [64, 64]
  gamma: 0.9
  td_lambda: 0.6
  rate: 0.0025
  target_rate: 0.2
  reward_scale: 0.3
  exploration: 0.05
  batch: 400
  replay: 25000
  reuse: 2
