"""What the user reads: the report, the digest and their translations."""
