# Three taxis, each with its own DQN, meet new walls. They broadcast what confuses them and keep learning.
world: taxi
agents: 3
passengers: 3
steps: 4000
policy: taxi
protocol: mandatory
learning:
  algorithm: dqn
  steps: 2000000
  worlds: 128
  gamma: 0.9
  replay: 400000
  reward_scale: 0.05
  online: true
perturbations:
  - {kind: wall, step: 500, k: 50}
