"""Meigara: nightly stock evaluation for Tokyo and US markets."""
