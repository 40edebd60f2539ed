version: 1
name: cleanup-oracle
kind: resilience
scenario: cleanup-small
seeds: 8
set: {seed: 6000, map: cleanup-open, agents: 5, view: 3, learning.steps: 1400000,
  learning.rate: 0.008, learning.entropy: 0.003, learning.td_lambda: 0.95, 
    learning.worlds: 64, learning.lstm: 32, learning.shared_weights: true}
arms:
  none: {}
  oracle: {view: 7}
per_steps: 1000
k: [150.0]
samples: 1
perturbation: {kind: mixed}
adapt: {learning.rate: 0.001, learning.shared_weights: false}
settle_steps: 0
adapt_steps: 128000
own_training: [oracle]
retraining: []
