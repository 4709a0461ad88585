"""Kinds of incident, and what goes with their severity."""
