# All that one robot says to the team in one step.

uint16 sender
uint32 step
Transitions transitions
Report report
