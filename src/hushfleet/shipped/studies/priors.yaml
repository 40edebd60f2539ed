# Walker et al., Figure 4, with two controls. Utility is the return per agent.
kind: training
scenario: spread
seeds: 10
per_steps: 25
arms:
  blind: {sensing: none, priors: false}
  near: {sensing: 0.5, priors: false}
  full: {sensing: full, priors: false}
  near+priors: {sensing: 0.5}
  blind+priors: {}
  blind+starts: {frozen_priors: true}
  blueprint: {policy: blueprint, steps: 50000}
