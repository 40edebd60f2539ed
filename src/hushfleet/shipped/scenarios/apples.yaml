# Two robots collect ten apples on an 8 x 8 map.
world: apples
agents: 2
policy: random
