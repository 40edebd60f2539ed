"""Driving with no blueprint and no radio. One set of batched kernels serves a robot and a training."""
