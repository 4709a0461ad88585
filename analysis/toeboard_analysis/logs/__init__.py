"""Analyses of an incident or observation log."""
