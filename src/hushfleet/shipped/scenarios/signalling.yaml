# One agent sees a die, and a step later both must name it. Without symbols, they can only guess.
world: hushfleet.worlds.signalling:Signalling
protocol: none
learning:
  steps: 40000
  worlds: 16
  hidden: [32]
  batch: 64
  replay: 2000
  gamma: 0.1
  rate: 0.005
