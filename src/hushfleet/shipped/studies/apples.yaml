# The taxi study on apples, where new walls rise and apples go.
kind: resilience
scenario: apples
seeds: 10
set: {seed: 1000} # no tuning has seen these seeds
adapt:
  learning.worlds: 4
  learning.replay: 10000
  learning.rate: 0.002
  learning.exploration: 0.15
  learning.prioritised: false
settle_steps: 4000
adapt_steps: 16000
k: [50, 150, 200]
arms:
  none: {}
  random: {protocol: random}
  mandatory: {protocol: mandatory}
  full: {protocol: full}
  repair: {learning.repair: true}
  surprise: {protocol: surprise}
