"""`bench compare`: two configurations on the user's own stocks."""
