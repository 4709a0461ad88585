"""Which strategies are tried."""
