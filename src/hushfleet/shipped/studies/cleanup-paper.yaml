# Abu et al., Table 2, at the paper's size. It needs a cluster, and has not been run.
kind: resilience
scenario: cleanup
seeds: 10
samples: 10
set: {learning.steps: 100000000}
adapt: {learning.rate: 0.001}
settle_steps: 5000000
adapt_steps: 5000000
k: [50, 150, 200]
arms:
  none: {}
  influence: {protocol: influence}
  emergent-self: {protocol: emergent-self}
  emergent-group: {protocol: emergent-group}
