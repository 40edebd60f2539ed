# What a member of a warehouse fleet says. A part that is empty or zero takes next to no room on the air.

# Its own facts for a checkpoint
uint16[] place           # the vertex where the sender will be at the checkpoint, and its goal number there
uint16[] cells           # vertices that it saw change
uint16[] closed_for      # for each, how many steps past the checkpoint to take it as closed; 0 if it is open
uint16[] digest          # of what the sender takes to be common knowledge
bool[] roll_call         # asks every robot to report at the checkpoint after this one
uint8[] lag              # instead of `place`: the sender will be so many steps behind on its blueprint
uint8 early              # the checkpoint is 2 + early steps after the sending
uint8[] echoes           # how often news should be repeated, by the loss that has been measured
uint8[] delay            # how many steps late broadcasts have been measured to come

# Notes are bytes for the attachment of common knowledge. They may be the sender's or a teammate's.
uint16[] note_members
uint8[] note_lengths
uint8[] note_bytes

# Teammates' facts, which the sender repeats
uint16[] relayed_lags    # each as a robot and a lag
uint16[] relayed_places  # each as a robot, a vertex and a goal number
uint16[] relayed_cells   # each as a vertex and the steps that it is closed for

# Repair
uint64[] version         # counts the facts behind the digest; of two versions, the higher stands
bool unplanned           # with `version`: the sender has no blueprint, so any version with one stands
uint16[] asks            # the member whose Snapshot the sender wants
Snapshot snapshot
