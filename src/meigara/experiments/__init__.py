"""Trying things beside the real nights: the demo, sweeps and calibration."""
