"""The warehouse team: goals, plan agreement, right of way and route following."""
