# What one robot senses at the start of a step, and what came of its last action.

uint32 step
uint32 episode
float32[] values        # the world's observation, flattened for learners; empty on a warehouse base
int32 last_action       # as the world applied it; -1 if the robot idled
float32 reward          # for that action
bool terminated         # that action ended the episode, and nothing follows from it
bool truncated          # the episode ran out of time
float32[] final_values  # if the episode ended, its last observation; `values` opens the next one

# The broadcasts that the radio delivers to this robot now, by sender and by the step of sending.
# The robot waits for exactly these, and ignores all others.
int32[] heard_senders
int32[] heard_steps

uint32 episode_step  # steps since the episode began
View view            # in the warehouse, what `values` holds, by name
