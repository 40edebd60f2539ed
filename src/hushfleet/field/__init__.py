"""Robots with bodies: driving real bases in real time, keeping them safe, and simulating them.

Nothing here reads a clock. Times are passed in, in seconds, so the same objects run in nodes and in one loop.
"""
