"""Sending a night's requests to a model, directly or in batches, within the caps."""
