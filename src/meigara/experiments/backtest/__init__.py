"""Backtests of a screen, with the evidence on whether its lead was luck."""
