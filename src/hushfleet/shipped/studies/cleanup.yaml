# Abu et al., Table 2, with five robots on a small map. They see so little that there is something to tell.
kind: resilience
scenario: cleanup-small
seeds: 8
set:
  seed: 5000 # no tuning has seen these seeds
  map: cleanup-open
  agents: 5
  view: 3
  learning.steps: 1600000
  learning.worlds: 64
  learning.lstm: 32
  learning.shared_weights: true
# Once deployed, each robot learns by itself.
adapt: {learning.rate: 0.001, learning.shared_weights: false}
adapt_steps: 192000
k: [150]
own_training: [oracle, influence, emergent-self, emergent-group]
retraining: [retrained]
arms:
  none: {}
  retrained: {}
  oracle: {view: 7}
  influence: {protocol: influence}
  emergent-self: {protocol: emergent-self}
  emergent-group: {protocol: emergent-group}
