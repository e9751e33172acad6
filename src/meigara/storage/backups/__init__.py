"""Archives of the store: taking, pruning and restoring them."""
