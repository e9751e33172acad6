"""`bench calibrate`: how well a model scores invented companies."""
