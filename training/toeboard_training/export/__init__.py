"""From fitted members to a stored model."""
