"""The stocks that the user holds and follows."""
