# Where the shipped warehouse policy was trained. The floor is crowded, wheels slip often and news is slow,
# so robots meet off their blueprint all the time. The policy suits any map and any number of robots.
world: warehouse
map: |
  ..................
  ..................
  ..#####.#####..##.
  ..#####.#####..##.
  ..................
  ..#####.#####..##.
  ..#####.#####..##.
  ..................
agents: 6
episode_steps: 100
protocol: surprise
sensing: 3
slip: 0.1
channel: {delay: 6}
learning:
  algorithm: qmix
  steps: 600000
  worlds: 16
  hidden: [64, 64]
  gamma: 0.9
  td_lambda: 0.6
  rate: 0.002
  batch: 800
  replay: 100000
  reuse: 8
