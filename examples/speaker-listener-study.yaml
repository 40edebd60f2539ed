# How much of its skill that team keeps when its actions, rewards and observations are distorted.
kind: resilience
scenario: speaker-listener.yaml
seeds: 3
per_steps: 25
adapt: {learning.rate: 0.0005, learning.replay: 10000}
adapt_steps: 12000
k: [100, 300]
arms:
  uniform replay: {}
  prioritised replay: {learning.prioritised: true}
