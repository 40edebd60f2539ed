version: 1
name: cleanup
kind: resilience
scenario: cleanup-small
seeds: 5
set: {}
arms:
  none: {}
  influence: {protocol: influence}
  emergent-self: {protocol: emergent-self}
  emergent-group: {protocol: emergent-group}
per_steps: 1000
k: [50.0, 150.0, 200.0]
samples: 1
perturbation: {kind: mixed}
adapt: {learning.rate: 0.001}
settle_steps: 128000
adapt_steps: 128000
