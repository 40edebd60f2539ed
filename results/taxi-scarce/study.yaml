version: 1
name: taxi-scarce
kind: resilience
scenario: taxi
seeds: 10
set: {seed: 2000, agents: 2, passengers: 2, protocol: none, learning.steps: 
    600000}
arms:
  none: {}
  full: {protocol: full}
  random: {protocol: random, channel.bandwidth: 1, channel.window: 20}
  mandatory: {protocol: mandatory, channel.bandwidth: 1, channel.window: 20}
  mandatory, relative: {protocol: mandatory, channel.bandwidth: 1, 
      channel.window: 20, learning.confusion: relative}
  novel: {protocol: novel, channel.bandwidth: 1, channel.window: 20}
  prioritised: {learning.prioritised: true}
  repair: {learning.repair: true}
  repair, full: {learning.repair: true, protocol: full}
  surprise: {protocol: surprise}
per_steps: 1000
k: [100.0]
samples: 1
perturbation: {kind: mixed}
adapt: {learning.worlds: 4, learning.replay: 10000, learning.rate: 0.002, 
    learning.exploration: 0.15, learning.prioritised: false}
settle_steps: 4000
adapt_steps: 12000
