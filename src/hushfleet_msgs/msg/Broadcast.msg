# All that one robot says to the team in one step.

uint16 sender
uint32 step
Transitions transitions
Report report
uint8[] symbol  # under a protocol of learned symbols, exactly one, from 1 to 6
