version: 1
name: small
kind: resilience
scenario: apples
seeds: 2
set:
  learning.steps: 400
  learning.worlds: 2
  learning.hidden: [8]
  learning.replay: 500
arms:
  none: {}
  mandatory: {protocol: mandatory}
per_steps: 1000
k: [50.0]
samples: 1
perturbation: {kind: mixed}
adapt: {}
settle_steps: 100
adapt_steps: 200
