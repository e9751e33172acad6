"""Screens: a condition, an order and a length, typed in or saved under a name."""
