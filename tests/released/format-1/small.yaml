kind: resilience
scenario: apples
seeds: 2
set: {learning.steps: 400, learning.worlds: 2, learning.hidden: [8], learning.replay: 500}
settle_steps: 100
adapt_steps: 200
k: [50]
arms:
  none: {}
  mandatory: {protocol: mandatory}
