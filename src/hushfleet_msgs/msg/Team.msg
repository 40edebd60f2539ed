# From a robot's radio node to its safety node, on each change and twice a second.

bool started
float64 start             # when step 0 begins, in seconds of this computer's steady clock
# A counter for each author of emergency stops: odd while its latest stop is latched, and even once released.
uint16[] stop_authors
uint32[] stop_counters
uint8 cause               # why the team is not fit to start; 0 if it is
string refusal
int32 command             # the number of a command from the station that awaits its answer, or -1
bool arm                  # whether that command arms or disarms
