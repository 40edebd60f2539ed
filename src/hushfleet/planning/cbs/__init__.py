"""Conflict-based search: optimal in the sum of costs.

After Sharon et al. (2015), with bypassing and prioritised conflicts (Boyarski et al. 2015), the weighted
pairwise heuristic (Li et al. 2019) and target, corridor and rectangle reasoning (Li et al. 2021).
"""
