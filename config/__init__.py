"""Default settings, the rubric and model prices."""
