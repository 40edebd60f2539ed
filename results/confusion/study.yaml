version: 1
name: confusion
kind: resilience
scenario: taxi
seeds: 10
set: {agents: 2, passengers: 2, protocol: none, learning.steps: 600000}
arms:
  absolute: {protocol: mandatory, learning.confusion: absolute}
  relative: {protocol: mandatory, learning.confusion: relative}
per_steps: 1000
k: [200.0]
samples: 1
perturbation: {kind: mixed}
adapt: {learning.worlds: 4, learning.replay: 10000, learning.rate: 0.002, 
    learning.exploration: 0.15, learning.prioritised: false}
settle_steps: 4000
adapt_steps: 24000
