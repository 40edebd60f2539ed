# What a warehouse robot's own sensors say. All but goal_number are vertices, with -1 for none.

int32 vertex
int32 target              # where the robot is signalling
int32 goal
int32 goal_number
int32[] visible_vertices  # nearest first
int32[] closed_vertices
int32[] robot_vertices    # of the robots in sight
int32[] robot_targets     # where each of those is signalling
