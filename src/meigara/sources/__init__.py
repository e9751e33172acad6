"""Where data comes from. Every source yields listings, prices and statements."""
