"""A slime-mould sampler for any Optuna study. It needs NumPy and Optuna, and nothing else."""

from .adapter import SlimeMouldSampler

__all__ = ["SlimeMouldSampler"]
