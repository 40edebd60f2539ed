# Harvest with two patches of apples, for quick experiments.
world: harvest
map: harvest-small
agents: 3
episode_steps: 200
policy: random
