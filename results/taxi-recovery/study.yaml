version: 1
name: taxi-recovery
kind: resilience
scenario: taxi
seeds: 10
set: {agents: 2, passengers: 2, protocol: none, learning.steps: 600000}
arms:
  mandatory: {protocol: mandatory, learning.rate: 0.002, learning.replay: 10000, 
      learning.exploration: 0.15}
  mandatory, slow: {protocol: mandatory, learning.rate: 0.0007, 
      learning.target_rate: 0.1, learning.replay: 10000, learning.exploration: 
      0.15}
  surprise: {protocol: surprise, learning.rate: 0.0007, learning.target_rate: 
      0.1, learning.replay: 20000, learning.exploration: 0.1}
per_steps: 1000
k: [200.0]
samples: 1
perturbation: {kind: mixed}
adapt: {learning.worlds: 2, learning.prioritised: false}
settle_steps: 4000
adapt_steps: 64000
