"""One robot's step, the simulation around a team, and the in-process loop that joins them."""
