# From a robot's safety node to its driver and its radio node. Team.msg explains the fields that both have.

bool armed
bool started
float64 start
uint16[] stop_authors
uint32[] stop_counters
int32 command             # the latest command that was answered, or -1
string refusal            # why that command was not carried out; empty if it was
