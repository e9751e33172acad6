"""Ways of reaching a model."""
