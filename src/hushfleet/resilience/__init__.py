"""How much of its utility a team keeps in a perturbed world, and how far that world is from the original."""

from hushfleet.perturbations.distances import edits, share
from hushfleet.resilience.intervals import Estimate
from hushfleet.resilience.measure import Resilience, c_k, samples_needed
from hushfleet.worlds.mdp import Mdp, song, song_by_state

__all__ = [
    "Estimate",
    "Mdp",
    "Resilience",
    "c_k",
    "edits",
    "samples_needed",
    "share",
    "song",
    "song_by_state",
]
