"""Past evaluations from the user's own files: reading, storing and taking them back."""
