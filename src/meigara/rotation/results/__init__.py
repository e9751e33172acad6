"""Results and forecasts, read as an analyst would: what changed, and by how much."""
