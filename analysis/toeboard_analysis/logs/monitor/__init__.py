"""The monthly review of a log: which way it is going, where, and what is left open."""
