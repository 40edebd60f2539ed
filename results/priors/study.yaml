version: 1
name: priors
kind: training
scenario: spread
seeds: 10
set: {seed: 1000, learning.steps: 1000000}
arms:
  blind: {sensing: none, priors: false}
  near: {sensing: 0.5, priors: false}
  full: {sensing: full, priors: false}
  near+priors: {sensing: 0.5}
  blind+priors: {}
  blind+teammates: {prior_parts: teammates}
  blind+own: {prior_parts: own}
  blind+starts: {frozen_priors: true}
  blueprint: {policy: blueprint, steps: 50000}
per_steps: 25
k: []
samples: 1
perturbation: {kind: mixed}
adapt: {}
settle_steps: 0
adapt_steps: 0
