"""Whether the rankings were worth anything: outcomes, learned weights, the scorecard, the gate."""
