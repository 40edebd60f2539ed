# Abu et al., Table 1 and Figure 3a, with controls, learned symbols and repair.
kind: resilience
scenario: taxi
seeds: 10
set: {agents: 2, passengers: 2, protocol: none, learning.steps: 600000}
adapt: {learning.worlds: 4, learning.replay: 20000, learning.rate: 0.001, learning.prioritised: false}
settle_steps: 8000
adapt_steps: 12000
k: [50, 150, 200]
arms:
  none: {}
  prioritised: {learning.prioritised: true}
  random: {protocol: random}
  mandatory: {protocol: mandatory}
  full: {protocol: full}
  emergent-self: {protocol: emergent-self}
  emergent-group: {protocol: emergent-group}
  repair: {learning.repair: true}
  surprise: {protocol: surprise}
