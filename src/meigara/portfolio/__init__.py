"""The stocks that the user follows."""
