# ROBOTIS TurtleBot3 Burger, from turtlebot3_description, turtlebot3_teleop and the e-Manual.
footprint: [[0.038, 0.089], [-0.102, 0.089], [-0.102, -0.089], [0.038, -0.089]] # the chassis and the wheels
outline: [[-0.032, 0.0, 0.032]] # only the laser's turret is as high as a teammate's scan
max_speed: 0.22
max_turn: 2.0 # of 2.84, at which both wheels are at their top speed
laser: [-0.032, 0.0, 0.0]
laser_model: lds-02 # lds-01 before 2022
battery: {driving_s: 9000, standing_s: 18000, charging_s: 9000} # the time standing is an estimate
