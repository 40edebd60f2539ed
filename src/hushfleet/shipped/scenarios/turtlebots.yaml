# Four TurtleBot3 bases cross a room in real time. A drum appears in the middle aisle; the robot that
# meets it says so, and all four replan. The same file drives real robots, through robot.launch.py.
world: warehouse
map: lab
agents: 4
steps: 22 # of 2.48 s each; robots stop after the last
lifelong: false
starts: [[1, 4], [8, 2], [2, 1], [8, 7]]
goals: [[8, 4], [1, 2], [2, 7], [1, 7]]
protocol: surprise
policy: blueprint
sensing: 3
base:
  faults: {clock_skew: 0.2, slow: 0.2}
perturbations:
  - {kind: wall, step: 2, cells: [[6, 4]]}
