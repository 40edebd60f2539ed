"""The topics and services that bases add, relative to the fleet's namespace or to a robot's within it."""

# The fleet's
FRAMES = "muster"  # the `ros` link
ESTOP = "estop"
DISPATCH = "dispatch"  # under each robot: passengers, apples and teammates, from the simulator

# A base's own
CMD_VEL = "cmd_vel"
ODOM = "odom"
SCAN = "scan"
AMCL_POSE = "amcl_pose"
POSE = "pose"
TF = "tf"
TF_STATIC = "tf_static"
BATTERY = "battery_state"
NOMOTION_UPDATE = "request_nomotion_update"
BASE_NAMES = (BATTERY, CMD_VEL, ODOM, SCAN, AMCL_POSE, POSE, TF, TF_STATIC, NOMOTION_UPDATE)

# Between a robot's nodes, and for its operator
ESTIMATE = "estimate"
COMMAND = "command"
HEARTBEAT = "heartbeat"
CLEARANCE = "clearance"
TEAM = "team"
HEARD = "heard"
STOP = "stop"  # the one that awaits confirmation
CONFIRM = "confirm"
ARM = "arm"
RELEASE = "release_estop"

DIAGNOSTICS = "/diagnostics"
