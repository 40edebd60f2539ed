# Clearpath TurtleBot 4 (standard), from turtlebot4_description, turtlebot4_navigation and create3_sim.
radius: 0.175
outline: # what is as high as a teammate's scan
  - [-0.04, 0.0, 0.035] # the laser's turret
  - [0.031, 0.114, 0.006] # the tower's four posts
  - [0.031, -0.114, 0.006]
  - [-0.076, 0.091, 0.006]
  - [-0.076, -0.091, 0.006]
  - [-0.115, 0.0, 0.006] # the camera's bracket
max_speed: 0.306 # with the Create 3's safety features on
max_turn: 1.9
acceleration: 0.9
laser: [-0.04, 0.0, 1.5708] # it is turned a quarter to the left
laser_model: rplidar-a1
battery: {driving_s: 14000, standing_s: 18200, charging_s: 8200}
