"""The slime-mould sampler beside Optuna's own samplers and three controls."""
