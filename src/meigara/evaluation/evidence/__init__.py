"""Checking what a model claims against its input and its sources."""
