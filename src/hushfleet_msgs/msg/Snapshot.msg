# All of the sender's common knowledge, for a member that has missed news. Empty unless one needs it.

uint32 age           # steps from the start of the blueprint to the step after the sending
int32[] vertices     # these four are those of the Knowledge behind the blueprint
uint16[] goal_numbers
uint8[] waits
uint8[] attachment
uint16[] closed
uint32[] closed_for  # for each, in steps from the start of the blueprint
uint32 roll_after    # steps from that start to the checkpoint of a roll call; 0 if none is called
uint8 echoes
uint8 delay
uint8 steady         # checkpoints with news since `echoes` last changed
