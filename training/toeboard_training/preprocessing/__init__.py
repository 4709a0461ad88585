"""What is learnt from training rows before a model is fitted."""
