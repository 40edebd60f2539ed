# The taxi study on apples, where new walls rise and apples go.
kind: resilience
scenario: apples
seeds: 10
adapt:
  learning.worlds: 4
  learning.replay: 10000
  learning.rate: 0.002
  learning.exploration: 0.15
  learning.prioritised: false
settle_steps: 4000
adapt_steps: 24000
k: [50, 150, 200]
arms:
  none: {}
  prioritised: {learning.prioritised: true}
  random: {protocol: random}
  mandatory: {protocol: mandatory}
  full: {protocol: full}
  repair: {learning.repair: true}
  surprise: {protocol: surprise}
