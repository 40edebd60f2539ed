# Three TurtleBot3s drive the `taxi` policy in real time, and a crate blocks the middle of the town. A taxi
# that it stops broadcasts that transition. With `protocol: none`, each has to find out for itself.
world: taxi
agents: 3
passengers: 3
steps: 100
policy: taxi
protocol: surprise
base: {profile: turtlebot3_burger}
learning:
  target_rate: 0.4
  repair: true
  online: true
  online_rate: 0.002
  online_batch: 128
  online_updates: 6
perturbations:
  - {kind: wall, cells: [[3, 2]]}
