# Where the network that drives a lone robot was trained. Nine floors in ten are generated, each with
# its own fleet, slips and closures. The tenth is this one, on which the training is also scored.
world: warehouse
map: |
  ...................
  .#####.#####.#####.
  ...................
  .#####.#####.#####.
  ...................
  .#####.#####.#####.
  ...................
agents: 10
episode_steps: 200
protocol: none
sensing: 3
slip: 0.02
learning:
  algorithm: ppo
  steps: 750000
  worlds: 24
  hidden: [64, 32]
  gamma: 0.96
  td_lambda: 0.8
  rate: 0.002
  batch: 2000
  reuse: 1
  reward_scale: 0.2
  team_share: 0.7
  entropy: 0.005
