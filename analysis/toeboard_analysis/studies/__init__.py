"""Two published comparisons of models, for any codebook: `behaviours` and `personality`."""
