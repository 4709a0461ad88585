"""Association rules in an observation or incident log."""
