"""Prompts: one folder per role, one file per version."""
