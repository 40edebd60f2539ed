# Figure 1 of "Multi-Agent Reinforcement Learning with Epistemic Priors". Two robots that cannot see each
# other must swap ends. Alone, each would take the same side of the shelf; the blueprint parts them in silence.
world: warehouse
map: crossing
agents: 2
steps: 9
lifelong: false
starts: [[1, 2], [7, 2]]
goals: [[7, 2], [1, 2]]
protocol: none
policy: blueprint
sensing: 2
