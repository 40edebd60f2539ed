"""Topic names, relative to the fleet's namespace or to a robot's within it."""

# The fleet's
RUN = "run"
STEPS = "steps"
RADIO = "radio"
MAP = "map"
LANES = "lanes"
MARKERS = "markers"
RECORDED = "recorded"

# Each robot's
OBSERVATION = "observation"
ACTION = "action"
KNOWLEDGE = "knowledge"
BLUEPRINT = "blueprint"
PATH = "path"
