# Experience for a teammate's replay buffer. Each array holds the transitions one after another.

uint8[] observations       # in the world's own element type, little-endian, so that a symbol costs one byte
uint8[] actions
float32[] rewards
uint8[] next_observations
bool[] terminated
