"""The steps in order, and all that plans, previews, repeats and checks them. Start at night.py."""
