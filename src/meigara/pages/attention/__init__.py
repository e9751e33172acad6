"""What needs attention among the stocks that the user holds or watches."""
