"""The rubric, and the backends that score a business against it."""
