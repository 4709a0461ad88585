"""The gate: Great Expectations' verdict on every answer."""
