"""Notes: a page on one company, written by a model and checked by code. They enter no score."""
