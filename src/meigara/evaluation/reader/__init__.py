"""The reader: a cheap model reads each filing once, and its quoted notes serve every review."""
