version: 1
name: priors-noisy
kind: training
scenario: spread
seeds: 10
set: {seed: 1000, learning.steps: 1000000, action_noise: 1.0}
arms:
  blind: {sensing: none, priors: false}
  full: {sensing: full, priors: false}
  blind+priors: {}
  blueprint: {policy: blueprint, steps: 50000}
per_steps: 25
k: []
samples: 1
perturbation: {kind: mixed}
adapt: {}
settle_steps: 0
adapt_steps: 0
