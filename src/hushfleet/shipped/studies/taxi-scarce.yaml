# What to say when changes are rare and a taxi may send one transition in twenty. Only the first steps count.
kind: resilience
scenario: taxi
seeds: 10
set: {seed: 2000, agents: 2, passengers: 2, protocol: none, learning.steps: 600000}
adapt:
  learning.worlds: 4
  learning.replay: 10000
  learning.rate: 0.002
  learning.exploration: 0.15
  learning.prioritised: false
settle_steps: 4000
adapt_steps: 12000
k: [100]
arms:
  none: {}
  full: {protocol: full}
  random: {protocol: random, channel.bandwidth: 1, channel.window: 20}
  mandatory: {protocol: mandatory, channel.bandwidth: 1, channel.window: 20}
  mandatory, relative: {protocol: mandatory, channel.bandwidth: 1, channel.window: 20, learning.confusion: relative}
  novel: {protocol: novel, channel.bandwidth: 1, channel.window: 20}
  prioritised: {learning.prioritised: true}
  repair: {learning.repair: true}
  repair, full: {learning.repair: true, protocol: full}
  surprise: {protocol: surprise}
