# The priors study under action noise, which a blueprint followed blindly cannot correct.
kind: training
scenario: spread
seeds: 10
per_steps: 25
set: {seed: 1000, learning.steps: 1000000, action_noise: 1.0}
arms:
  blind: {sensing: none, priors: false}
  full: {sensing: full, priors: false}
  blind+priors: {}
  blueprint: {policy: blueprint, steps: 50000}
