# What a run is. Published once, before step 0.

uint32 format_version  # of the topics and messages in a bag
string scenario        # the text of the scenario file, with every default spelled out
string[] robots        # namespaces, in the order of every per-robot array
uint32 steps           # how many the run is to take
