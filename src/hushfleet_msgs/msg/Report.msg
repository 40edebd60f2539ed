# A warehouse robot's facts for the next checkpoint. A part that is empty takes no bytes on the air.

uint16[] place         # the vertex where the sender will be at the checkpoint, and its goal number there
uint16[] cells         # vertices that it saw change
uint16[] closed_for    # for each, how many steps past the checkpoint to take it as closed; 0 if it is open
uint16[] digest        # of the sender's blueprint, so that a listener can tell if its own differs
bool[] roll_call       # asks every robot to report at the checkpoint after this one
