"""From a written description to numbers, for training and for serving alike."""
