"""What robots say to each other, and the radio that carries it."""

from hushfleet.comms.sharing import Sharing
from hushfleet.comms.symbols import Signalling

__all__ = ["Sharing", "Signalling"]
