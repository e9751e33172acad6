"""One company: where it stands, why, and its past."""
