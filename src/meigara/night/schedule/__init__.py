"""Running with nobody watching: what is due, and which processes are at work."""
