# Walker et al., Figure 4, with controls. Utility is the return per agent.
kind: training
scenario: spread
seeds: 10
per_steps: 25
set: {seed: 1000, learning.steps: 1000000} # no tuning has seen these seeds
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
