# 32 robots carry goods for as long as the run lasts. Wheels slip, cells close and open,
# and a robot speaks only when the others could not have foreseen what happened to it.
world: warehouse
map: depot
agents: 32
steps: 1000
protocol: surprise
policy: blueprint
sensing: 3
slip: 0.01
perturbations:
  - {kind: closures, rate: 0.05, duration: 100}
learning: {steps: 100000, worlds: 2, hidden: [64, 64], gamma: 0.9, batch: 1000}
