# Three particles cover three landmarks. They cannot see or hear each other, but all compute one blueprint.
world: spread
agents: 3
steps: 1000
policy: spread
sensing: none
priors: true
learning:
  algorithm: qmix
  steps: 4000000
  worlds: 128
  hidden: [64, 64]
  gamma: 0.9
  rate: 0.003
  batch: 800
  replay: 25000
  reuse: 2
