"""Simulated data sets, so that every command can be tried with no file of your own."""
