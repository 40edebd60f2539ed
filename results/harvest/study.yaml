version: 1
name: harvest
kind: resilience
scenario: harvest-small
seeds: 8
set: {seed: 5000, agents: 5, view: 3, learning.steps: 1400000, learning.worlds: 
    64, learning.lstm: 32, learning.shared_weights: true}
arms:
  none: {}
  oracle: {view: 7}
  influence: {protocol: influence}
  emergent-self: {protocol: emergent-self}
  emergent-group: {protocol: emergent-group}
per_steps: 1000
k: [150.0]
samples: 1
perturbation: {kind: mixed}
adapt: {learning.rate: 0.001, learning.shared_weights: false}
settle_steps: 0
adapt_steps: 128000
own_training: [oracle, influence, emergent-self, emergent-group]
retraining: []
