"""Running with nobody watching: what is due, who is at work, and how the workspace is doing."""
