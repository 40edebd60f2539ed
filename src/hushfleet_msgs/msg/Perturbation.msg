# A change to make to the world now. The fields are the keys of a scenario's `perturbations` entry.
# Fill in those that the kind takes; a field left at its default counts as not given.

# wall, open, transition, reward, start, river, move, remove, mixed, closures or breakdown
string kind

int32[] cells            # x0, y0, x1, y1, ...: x is the column and y the row from the top
string[] vertices        # in place of cells, labels on a lane graph
int32[] to               # river, move: a new cell for each of `cells`

float64 k 0.0            # in place of cells, draw at random up to this distance from the original world
string measure           # of that distance: share (if empty), edits or song
int64 seed -1            # of the draw; by default it follows the scenario's seed

int32 action -1          # transition, reward: the action that changes
int32 becomes -1         # transition: the action whose effect it takes on; by default it does nothing
float64 probability 1.0  # transition: how often that happens
float64 amount 0.0       # reward: what the action earns on top; 0 takes an earlier amount back
int32 count 0            # remove: how many passengers go
int32 robot -1           # breakdown: which robot, counted from 0
float64 rate 0.0         # closures: places that close each step, on average
int32 duration 0         # closures, breakdown: in steps; a breakdown with none is for good
