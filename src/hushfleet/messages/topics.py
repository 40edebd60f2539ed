"""Topic names, relative to the fleet's namespace or to a robot's within it."""

# The fleet's
RUN = "run"
STEPS = "steps"
RADIO = "radio"
MAP = "map"
LANES = "lanes"
MARKERS = "markers"
RECORDED = "recorded"
TRUTH = "truth"  # of simulated bases

# Each robot's
OBSERVATION = "observation"
ACTION = "action"
KNOWLEDGE = "knowledge"
BLUEPRINT = "blueprint"
PATH = "path"
STEP_POSE = "step_pose"  # in its own bag only

# Of a process that hosts many robots, under its node's name
OBSERVATIONS = "observations"
ACTIONS = "actions"

# A real robot's, and the station's
FRAMES_SENT = "frames_sent"
FRAMES_HEARD = "frames_heard"
ORDER_LOG = "order_log"
