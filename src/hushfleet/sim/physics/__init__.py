"""Simulated bases on MuJoCo: wheels, contacts, lasers, a localiser, batteries and people."""
