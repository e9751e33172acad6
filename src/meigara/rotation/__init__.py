"""Who is evaluated tonight, and the tiers that follow. Pure."""
