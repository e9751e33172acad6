"""`bench controls`: what each of the broker's controls is worth, measured on invented tasks."""
