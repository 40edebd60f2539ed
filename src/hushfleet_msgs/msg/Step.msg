# The truth about one step, for bags and tools. No robot subscribes to it.
# Arrays have one entry for each robot.

uint32 step
uint32 episode
Scene scene             # before the actions
int32[] actions
float32[] rewards
float64 utility         # deliveries, apples or goals gained; on spread, the mean reward
uint32 collisions
float32[] confusion     # this and the next three are copied from each Action
uint64[] blueprints
uint32[] sent_bytes
uint32[] sent_crcs
uint32 observation_crc  # CRC-32 of all robots' observations
string[] perturbations  # one line for each change made just before this step
float32[] air_shares    # each robot's time on the air, then the station's, in steps; empty with no `channel.link`
uint32 control_frames   # presence, arming and stops between bases; step 0 has those before it
uint32 control_bytes
uint32 station_bytes    # with orders, of the station's Broadcast, whose sender is the number of robots
uint32 orders_placed    # that the station accepted in this step
uint32 orders_done      # that it heard were done
uint16[] alone          # for each robot that drives alone: its number, the length of its Action's `closed`, and that
float32[] least_gap_m   # on simulated bases, one value: the least so far between a base and anything else
float32[] finished_s    # there, while a mission is complete, one value: since when
