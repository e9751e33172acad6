"""What the step `evaluate` rests on: input packages, requests within the caps, and verdicts."""
