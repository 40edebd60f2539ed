version: 1
name: apples
kind: resilience
scenario: apples
seeds: 10
set: {seed: 1000}
arms:
  none: {}
  random: {protocol: random}
  mandatory: {protocol: mandatory}
  full: {protocol: full}
  repair: {learning.repair: true}
  surprise: {protocol: surprise}
per_steps: 1000
k: [50.0, 150.0, 200.0]
samples: 1
perturbation: {kind: mixed}
adapt: {learning.worlds: 4, learning.replay: 10000, learning.rate: 0.002, 
    learning.exploration: 0.15, learning.prioritised: false}
settle_steps: 4000
adapt_steps: 16000
