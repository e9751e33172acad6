"""Replays over a grid of settings."""
