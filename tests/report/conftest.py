from bags.samples import warehouse
from browsers import browser

__all__ = ["browser", "warehouse"]
