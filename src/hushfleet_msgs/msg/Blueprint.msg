# The plan of the whole team, as one robot computed it. Arrays run by time, then by robot.

uint32 step          # of the first positions
string sha256
uint16 robots
float32[] positions  # x, y in metres in the map frame
int32[] actions      # the world's actions, for each time but the last; may be empty
int32[] vertices     # on a grid or lane graph, the vertex of each position; otherwise empty

# In the warehouse, where a robot that is not accounted for has NaN positions and the vertex -1.
uint16[] goal_numbers  # for each position, which of its goals the robot is heading for
