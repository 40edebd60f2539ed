# ROBOTIS TurtleBot3 Waffle and Waffle Pi, from turtlebot3_description, turtlebot3_teleop and the e-Manual.
footprint: [[0.086, 0.153], [-0.197, 0.153], [-0.197, -0.153], [0.086, -0.153]] # with the camera and wheels
outline: [[-0.064, 0.0, 0.032]] # only the laser's turret is as high as a teammate's scan
max_speed: 0.26
max_turn: 1.82
laser: [-0.064, 0.0, 0.0]
laser_model: lds-02 # lds-01 before 2022
battery: {driving_s: 7200, standing_s: 14400, charging_s: 9000} # the time standing is an estimate
