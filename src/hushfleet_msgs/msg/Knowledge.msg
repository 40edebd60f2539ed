# What a robot takes to be common knowledge, beyond the scenario. Its blueprint is a function of this.

uint32 step     # at which the blueprint starts
uint32 episode

# In the warehouse. The first two have one entry for each robot.
int32[] vertices       # where it will be at that step; -1 if it is not accounted for
uint16[] goal_numbers  # which of its goals it will then be heading for
uint16[] closed        # the vertices taken to be closed, in ascending order
uint8[] waits          # for each robot, the time since it got its goal, in ticks of 8 steps; empty for all 0
uint8[] attachment     # state that the fleet agrees on beside the above, in its owner's own form
