# One robot's safety node to the others. Robots fall silent on this topic once all of them are under way.
# Times are nanoseconds of the sender's wall clock.

uint16 robot
uint64 scenario  # digests of what the robot has loaded; it arms only if the whole team's are the same
uint64 map
uint64 policy
int64 sent_ns
int64 armed_ns   # when it was armed; 0 while it is disarmed
int64 start_ns   # when step 0 begins; 0 until the team has agreed
# A counter for each author of emergency stops, by robot number: odd while that author's latest stop is
# latched, and even once it is released. Receivers keep the greater of each.
uint32[<=2048] stops
