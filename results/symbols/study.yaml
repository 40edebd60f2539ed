version: 1
name: symbols
kind: resilience
scenario: signalling
seeds: 10
set: {seed: 3000, learning.steps: 3000}
arms:
  none: {}
  oracle: {options.shown: true}
  noise: {protocol: noise}
  influence: {protocol: influence}
  emergent-self: {protocol: emergent-self}
  emergent-self, must speak: {protocol: emergent-self, learning.must_speak: true}
  emergent-group: {protocol: emergent-group}
per_steps: 100
k: [200.0]
samples: 1
perturbation: {kind: mixed}
adapt: {}
settle_steps: 48000
adapt_steps: 12800
