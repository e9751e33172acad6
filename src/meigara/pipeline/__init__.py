"""The night's steps as plain functions: they read, call and write. Start at night.py."""
