"""From a stored model and parsed answers to predictions."""
