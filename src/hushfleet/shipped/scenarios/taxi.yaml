# Three taxis, each with its own DQN, meet new walls. They broadcast what confuses them and keep learning.
world: taxi
agents: 3
passengers: 3
steps: 4000
policy: taxi
protocol: mandatory
learning:
  algorithm: dqn
  steps: 1500000
  worlds: 64
  hidden: [96, 96]
  batch: 128
  rate: 0.004
  target_rate: 0.4
  exploration: 0.02
  prioritised: true
  reward_scale: 0.05
  online: true
perturbations:
  - {kind: wall, step: 500, k: 50}
