"""The first pass: every passing stock evaluated at once, outside the nights and their slots."""
