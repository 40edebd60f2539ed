version: 1
name: turtlebots
world: warehouse
agents: 4
steps: 5
seed: 0
map: lab
policy: blueprint
protocol: surprise
sensing: 3.0
priors: true
rate: 0.0
processes: 0
channel:
  bandwidth: 4
  window: 10
  loss: 0.0
  delay: 0
  range: null
  jamming: []
learning:
  algorithm: qmix
  start: null
  steps: 1000000
  worlds: 64
  hidden: [128, 128]
  gamma: 0.95
  td_lambda: 0.6
  rate: 0.001
  batch: 256
  replay: 100000
  reuse: 4.0
  reward_scale: 1.0
  target_rate: 0.02
  exploration: 0.05
  confusion: absolute
  prioritised: false
  repair: false
  recurrent: false
  team_share: 0.0
  entropy: 0.01
  workers: 1
  bit_cost: 0.001
  device: cpu
  online: false
  online_rate: 0.0003
  online_batch: 64
  online_every: 1
  online_exploration: 0.05
base:
  radius: 0.11
  margin: 0.05
  max_speed: 0.22
  max_turn: 2.0
  acceleration: 1.0
  turn_acceleration: 6.0
  step_s: 3.5
  timeout: 0.3
  laser: [-0.032, 0.0, 0.0]
  enable_stamped_cmd_vel: true
  arena: [0.0, 0.0, 2.0]
  faults: {wheel_slip: 0.05, drift: 0.02, pose_noise: 0.015, scan_noise: 0.01, 
      clock_skew: 0.2, slow: 0.2}
perturbations:
- kind: wall
  step: 2
  episode: 0
  every: null
  cells:
  - [6, 4]
  vertices: []
  to: []
  k: null
  measure: share
  seed: null
  action: null
  becomes: -1
  probability: 1.0
  amount: null
  count: null
  robot: null
  rate: null
  duration: null
cell_size: null
lifelong: false
episode_steps: null
starts:
- [1, 4]
- [8, 2]
- [2, 1]
- [8, 7]
goals:
- [8, 4]
- [1, 2]
- [2, 7]
- [1, 7]
stations: null
slip: 0.0
dispatch_steps: 25
period: null
planning_work: 600
memory: 60
