# Cleanup with the river three steps from the orchard, for quick experiments.
world: cleanup
map: cleanup-small
agents: 3
episode_steps: 200
policy: random
