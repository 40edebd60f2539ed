"""For learners from other libraries: the radio and the priors as wrappers, and a way onto robots."""

from hushfleet.wrappers.export import export_policy
from hushfleet.wrappers.priors import Priors
from hushfleet.wrappers.radio import Radio

__all__ = ["Priors", "Radio", "export_policy"]
