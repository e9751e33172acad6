"""The gate: whether the learned weights have earned the right to rank."""
