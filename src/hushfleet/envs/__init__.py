"""Worlds as environments for learners: batched, and as PettingZoo `ParallelEnv`s."""
