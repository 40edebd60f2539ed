# What a robot takes to be common knowledge, beyond the scenario. Its blueprint is a function of this.

uint32 step     # at which the blueprint starts
uint32 episode
