"""The data check: what looks wrong in a market's data, and what the user has accepted."""
