"""Outcomes, shadow scores, learned weights and the gate. Pure."""
