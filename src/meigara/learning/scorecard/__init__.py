"""The scorecard: whether the rankings predicted anything."""
