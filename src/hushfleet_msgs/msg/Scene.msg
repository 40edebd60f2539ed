# Where everything truly is, in metres in the map frame. Points are flat: x0, y0, x1, y1, ...

uint8 LANDMARK=0
uint8 STAND=1
uint8 PASSENGER=2
uint8 DESTINATION=3
uint8 APPLE=4
uint8 RIVER=5
uint8 WASTE=6
uint8 BEAM=7
uint8 OBSTACLE=8

float32[] positions       # one point for each robot
float32[] headings        # radians, NaN for none; empty if robots have no heading
float32[] goals           # one point for each robot, NaN for none; empty if robots have no goals
uint8[] item_kinds        # the constants above
float32[] item_positions  # one point for each item
float32[] item_sizes      # diameters; empty if every item is the size of a robot
float32 robot_size        # diameter
