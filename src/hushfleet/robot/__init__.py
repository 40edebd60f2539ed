"""On board: perception, the controller, safety and arming.

Nothing here reads a clock. Times are passed in, in seconds, so the same objects run in nodes and in one loop.
"""
