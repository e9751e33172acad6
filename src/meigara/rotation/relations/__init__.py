"""The graph of themes and competitors. Pure."""
