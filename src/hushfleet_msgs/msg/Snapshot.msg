# The Knowledge behind the sender's blueprint, for a robot that has missed news. Empty unless one asked.

uint32 age             # steps from the blueprint's start to the step after the sending
int32[] vertices
uint16[] goal_numbers
uint32[] goal_steps
uint16[] closed
uint32[] closed_for    # for each, in steps from the blueprint's start
bool roll_called
