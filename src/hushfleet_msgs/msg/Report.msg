# A warehouse robot's facts for a checkpoint. A part that is empty or zero takes next to no room on the air.

uint16[] place           # the vertex where the sender will be at the checkpoint, and its goal number there
uint16[] cells           # vertices that it saw change
uint16[] closed_for      # for each, how many steps past the checkpoint to take it as closed; 0 if it is open
uint16[] digest          # of what the sender takes to be common knowledge; empty if it has no blueprint
bool[] roll_call         # asks every robot to report at the checkpoint after this one
uint8 lag                # instead of `place`: the sender will be so many steps behind on its blueprint
uint16 version           # counts the facts behind that digest; of two digests, the later version stands
uint16 lead              # steps from the sending to the checkpoint
uint8 echoes             # how often news is repeated, by the loss that the fleet has measured
uint16[] asks            # the robot whose Snapshot the sender wants
uint16[] relayed_places  # teammates' facts, each as a robot, a lag, a vertex and a goal number
uint16[] relayed_cells   # likewise, each as a vertex and the steps that it is closed for
Snapshot snapshot
