version: 1
name: warehouse
kind: runs
scenario: warehouse
seeds: 10
set: {}
arms:
  none: {protocol: none}
  surprise: {}
  surprise, lossy: {channel.loss: 0.3, channel.delay: 2}
  full: {protocol: full}
per_steps: 1000
k: []
samples: 1
perturbation: {kind: mixed}
adapt: {}
settle_steps: 0
adapt_steps: 0
own_training: []
retraining: []
