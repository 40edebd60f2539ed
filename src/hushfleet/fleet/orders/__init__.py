"""Orders: what the fleet has to do, who does which, and how that survives loss and restarts."""
