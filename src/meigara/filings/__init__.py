"""What companies themselves file: sections, passages, changes, news and search."""
