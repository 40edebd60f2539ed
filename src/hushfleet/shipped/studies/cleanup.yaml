# Abu et al., Table 2, on a small map.
kind: resilience
scenario: cleanup-small
seeds: 5
adapt: {learning.rate: 0.001}
settle_steps: 128000
adapt_steps: 128000
k: [50, 150, 200]
arms:
  none: {}
  influence: {protocol: influence}
  emergent-self: {protocol: emergent-self}
  emergent-group: {protocol: emergent-group}
