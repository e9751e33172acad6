"""Words, numbers and formats. It is handed what to show, and knows no feature."""
