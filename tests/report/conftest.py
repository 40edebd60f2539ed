from bags.samples import warehouse

__all__ = ["warehouse"]
