# One robot's answer to an Observation.

uint32 step
uint16 robot
int32 action       # the world's action; -1 to idle
float32 confusion  # how much the last transition surprised the robot
uint64 blueprint   # the first 16 hex digits of the sha256 of the blueprint in force; 0 for none
uint32 sent_bytes  # the length of the frames that carry this step's Broadcast on a modem; 0 for silence
uint32 sent_crc    # CRC-32 of their payload
int32 goal         # with orders, the vertex that the robot is making for; otherwise, or if it has none, -1
uint16[] closed    # while a warehouse robot drives alone, the vertices that it takes as closed
