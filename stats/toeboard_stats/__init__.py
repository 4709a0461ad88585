"""Every statistic, once, on arrays."""
