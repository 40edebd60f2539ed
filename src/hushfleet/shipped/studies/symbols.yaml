# Learned symbols in a game where only they can help, before and after a fifth of actions and sights are distorted.
kind: resilience
scenario: signalling
seeds: 10
per_steps: 100
set: {seed: 3000, learning.steps: 3000} # no tuning has seen these seeds
settle_steps: 48000
adapt_steps: 12800
k: [200]
arms:
  none: {}
  oracle: {options.shown: true}
  noise: {protocol: noise}
  influence: {protocol: influence}
  emergent-self: {protocol: emergent-self}
  emergent-self, must speak: {protocol: emergent-self, learning.must_speak: true}
  emergent-group: {protocol: emergent-group}
