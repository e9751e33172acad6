"""Prefect flows: thin shells over the steps of the pipeline."""
