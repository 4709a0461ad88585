"""Fits the text model, whose held-out predictions become features for every family."""
